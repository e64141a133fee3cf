import { isDeepStrictEqual } from 'node:util';
import { invalid, type KeyLookup } from '@hookline/contract';
import type { OwnKey } from './records.ts';
import type { Updating } from './update.ts';

export interface KeyChange {
  field: string;
  wanted: OwnKey;
  /** Of the same key with other scopes, or another name. */
  keyId?: string;
}

const REFUSALS: Partial<Record<KeyLookup['status'], string>> = {
  revoked: 'it has been revoked, and stays so; take it out of the file',
  perhaps_revoked:
    'it may be the one that was revoked in this workspace before release 0.3.0; if it is not, add it with POST /workspaces/{id}/api-keys',
};

const matches = ({ name, scopes }: NonNullable<KeyLookup['api_key']>, wanted: OwnKey): boolean =>
  isDeepStrictEqual(new Set(scopes), new Set(wanted.scopes)) && (wanted.name === undefined || wanted.name === name);

/** Changes nothing. */
export async function planKeys(
  { client, update }: Updating & { update: boolean },
  workspaceId: string,
  keys: OwnKey[],
): Promise<{ changes: KeyChange[]; refused: string[] }> {
  const changes: KeyChange[] = [];
  const refused: string[] = [];
  for (const [index, wanted] of keys.entries()) {
    const field = `api_keys[${index}]`;
    const body = { workspace_id: workspaceId, key: wanted.key };
    const { status, api_key: stored } = await client.request('POST /api-keys/look-up', { body });
    if (status === 'taken')
      throw invalid(`${field}.key`, 'it is in use outside this workspace; give each workspace keys of its own');
    if (REFUSALS[status]) refused.push(`${field}.key: ${REFUSALS[status]}`);
    else if (!stored || (update && !matches(stored, wanted))) changes.push({ field, wanted, keyId: stored?.id });
  }
  return { changes, refused };
}

export async function applyKeys({ client, write }: Updating, id: string, changes: KeyChange[]): Promise<string[]> {
  for (const { wanted, keyId } of write ? changes : []) {
    const body = { scopes: wanted.scopes, name: wanted.name };
    if (keyId) await client.request('PATCH /workspaces/{id}/api-keys/{keyId}', { params: { id, keyId }, body });
    else await client.request('POST /workspaces/{id}/api-keys', { params: { id }, body: wanted });
  }
  return changes.map(({ field }) => field);
}
