import { ApiError, SCOPES_OF_ROLE } from '@hookline/contract';
import { addSeconds, newId, publicUrl } from '@hookline/runtime';
import type { Context } from '../context.ts';
import { generateKey, hashKey } from './key-hashes.ts';
import { operatorKeyIdOf, refuseRevokedMaker, withinLife, type Operator } from './operators.ts';

export interface PortalLinkRequest {
  workspaceKey: number;
  keyPrefix: string;
  /** The link ends with the key that made it, and with the session in which it did. */
  madeBy:
    | ({ kind: 'admin'; sessionId?: string; expiresAt: Date | null } & Operator)
    | { kind: 'key' | 'portal'; keyId: string };
  expiresInSeconds: number;
  readOnly: boolean;
  actor: string | null;
}

export async function createPortalLink(
  { db, clock, settings }: Context,
  { workspaceKey, keyPrefix, madeBy, expiresInSeconds, readOnly, actor }: PortalLinkRequest,
): Promise<{ url: string; expiresAt: Date }> {
  if (madeBy.kind === 'portal') throw new ApiError('FORBIDDEN', 'A portal token cannot make links.');
  const operator = madeBy.kind === 'admin' ? madeBy : undefined;
  if (operator && !SCOPES_OF_ROLE[operator.role].includes('write') && !readOnly)
    throw new ApiError('FORBIDDEN', `read_only: the role "${operator.role}" may make only read-only links. Send true.`);
  const token = generateKey('portal', keyPrefix);
  const createdAt = clock.now();
  const expiresAt = withinLife(operator?.expiresAt ?? null, addSeconds(createdAt, expiresInSeconds));
  const data = {
    id: newId('key', createdAt),
    workspaceKey,
    hash: hashKey(token, operator?.adminKey),
    scopes: readOnly ? ['read'] : ['read', 'write'],
    createdAt,
    expiresAt,
    actor,
    ...(operator
      ? { operatorKeyId: operatorKeyIdOf(operator), sessionId: operator.sessionId }
      : { parentId: madeBy.keyId }),
  };
  await db.models((m) => m.apiKey.create({ data })).catch(refuseRevokedMaker);
  // A fragment reaches neither a server's log nor a Referer.
  return { url: `${publicUrl(settings)}/portal#token=${token}`, expiresAt };
}
