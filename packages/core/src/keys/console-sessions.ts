import type { Rights } from '@hookline/contract';
import type { OperatorKeyRow } from '@hookline/db';
import { addSeconds, newId, type Settings } from '@hookline/runtime';
import { recordChange, type Change } from '../audit/entries.ts';
import type { Context } from '../context.ts';
import { generateKey, hashKey, possibleHashes } from './key-hashes.ts';
import { noteUse } from './operator-keys.ts';
import {
  holderOfAdminKey,
  holderOfOperatorKey,
  operatorKeyIdOf,
  refuseRevokedMaker,
  signedInUser,
  withinLife,
  type Operator,
} from './operators.ts';

const LIFETIME_SECONDS = 3600;

export type Session = Operator & { sessionId: string; expiresAt: Date };

/** With single sign-on, people sign in as themselves, and the admin key is kept for emergencies. */
export function mayHaveSession({ adminKey, isUser }: Operator, settings: Settings): boolean {
  return adminKey !== undefined || Boolean(isUser) === (settings.HOOKLINE_OIDC_ISSUER !== undefined);
}

export async function openSession(
  { db, clock }: Context,
  operator: Operator,
): Promise<{ token: string; expiresAt: Date }> {
  const now = clock.now();
  const token = generateKey('session');
  const expiresAt = withinLife(operator.keyExpiresAt, addSeconds(now, LIFETIME_SECONDS));
  const hash = hashKey(token, operator.adminKey);
  const { keyId, name, role, workspaces, payloads, isUser } = operator;
  const user = isUser && { userId: keyId, userName: name, role, workspaces: workspaces ?? undefined, payloads };
  const data = { id: newId('ses', now), hash, operatorKeyId: operatorKeyIdOf(operator), expiresAt, ...user };
  await db.models((m) => m.consoleSession.create({ data })).catch(refuseRevokedMaker);
  return { token, expiresAt };
}

/** The portal links that it made end with it. */
export function closeSession({ db, clock }: Context, id: string, change: Change): Promise<void> {
  return db.transaction(async (tx) => {
    const { count } = await tx.models((m) => m.consoleSession.deleteMany({ where: { id } }));
    if (count > 0) await recordChange(tx, change, clock.now());
  });
}

/** The sessions of those tokens that have one, expired or not, by token. */
export async function readSessions(context: Context, tokens: string[]): Promise<Map<string, Session>> {
  const { db, settings } = context;
  const hashes = possibleHashes(tokens, settings);
  const where = { hash: { in: [...hashes.keys()] } };
  const found = await db.models((m) => m.consoleSession.findMany({ where, include: { operatorKey: true } }));
  const rows = found.map((row) => ({ ...row, operatorKey: row.operatorKey as OperatorKeyRow | null }));
  const used = rows.flatMap(({ operatorKey, expiresAt }) => (operatorKey ? { ...operatorKey, expiresAt } : []));
  await noteUse(context, used);
  return new Map(
    rows.map(({ id, hash, operatorKey, expiresAt, userId, userName, role, workspaces, payloads }) => {
      const { key, adminKey } = hashes.get(hash) as { key: string; adminKey: string };
      const user =
        userId !== null && signedInUser(userId, userName ?? userId, { role, workspaces, payloads } as Rights);
      const operator = user || (operatorKey ? holderOfOperatorKey(operatorKey) : holderOfAdminKey(adminKey, settings));
      return [key, { ...operator, sessionId: id, expiresAt }];
    }),
  );
}
