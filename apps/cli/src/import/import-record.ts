import type { Hookline } from '@hookline/client';
import { invalid } from '@hookline/contract';
import { isRefusal, onCode } from '../failure.ts';
import { applyKeys, planKeys } from './api-keys.ts';
import type { Added, Destination } from './destination.ts';
import type { ImportRecord, NewEndpoint, NewWorkspace } from './records.ts';
import { findEndpoint, updateEndpoint, updateWorkspace } from './update.ts';

export interface Importing {
  client: Hookline;
  destination: Destination;
  update: boolean;
  /** False in a dry run. */
  write: boolean;
  /** Whether any type in the catalogue has an earlier shape. */
  needsVersions: boolean;
}

export interface Imported extends Omit<Added, 'result'> {
  result: Added['result'] | 'updated';
  /** The names of fields, and never their values, which may be secrets. */
  changed?: string[];
  /** Fields that are newer in Hookline than in the file. */
  kept?: string[];
  /** Why parts of the line were left out. The rest of it was imported. */
  refused?: string[];
}

const RETIRED_SECRET = {
  yes: { kept: ['secret'] },
  perhaps: {
    refused: [
      'secret: it may be one that was rotated away before release 0.3.0; if it is not, set it with PATCH /webhook-endpoints/{id}',
    ],
  },
};

const resultOf = (changed: string[]): Imported =>
  changed.length > 0 ? { result: 'updated', changed } : { result: 'exists' };

async function importEndpoint(importing: Importing, workspaceId: string, line: NewEndpoint): Promise<Imported> {
  const { client, destination, update } = importing;
  // A line may fit the endpoint that is there and not a new one, as when the policy's format has changed since.
  if (!update)
    return destination.addEndpoint(workspaceId, line).catch(async (error: unknown) => {
      if (isRefusal(error) && (await findEndpoint(client, workspaceId, line))) return { result: 'exists' };
      throw error;
    });
  const id = await findEndpoint(client, workspaceId, line);
  if (id === undefined) return destination.addEndpoint(workspaceId, line);
  const { changed, secret_retired: retired } = await updateEndpoint(importing, { workspaceId, id }, line);
  return { ...resultOf(changed), endpoint_id: id, ...(retired && RETIRED_SECRET[retired]) };
}

/** An imported workspace is an old customer, to whom today's date would give shapes that it has never seen. */
async function checkHasVersion(
  { client, needsVersions }: Importing,
  { id, payload_version }: NewWorkspace,
): Promise<void> {
  if (!needsVersions || payload_version) return;
  if (await client.request('GET /workspaces/{id}', { params: { id } }).catch(onCode('NOT_FOUND', null))) return;
  throw invalid(
    'payload_version',
    'required, since the catalogue has types whose shape has changed; add the date on which this customer built its receiver',
  );
}

/** Throws the API's refusal. */
export async function importRecord(importing: Importing, record: ImportRecord): Promise<Imported> {
  if (record.kind === 'endpoint') return importEndpoint(importing, record.workspaceId, record.body);
  const { destination, update } = importing;
  const { workspaceId } = record;
  await checkHasVersion(importing, record.body);
  const { changes, refused } = await planKeys(importing, workspaceId, record.apiKeys);
  const added = await destination.addWorkspace(record.body);
  const changed = added.result === 'exists' && update ? await updateWorkspace(importing, record.body) : [];
  // Also without --update: an earlier run may have stopped between a workspace and its keys.
  changed.push(...(await applyKeys(importing, workspaceId, changes)));
  return { ...(added.result === 'created' ? added : resultOf(changed)), ...(refused.length > 0 && { refused }) };
}
