import { invalid, notFound, type CreateOperatorKey } from '@hookline/contract';
import { statement, type OperatorKeyRow } from '@hookline/db';
import { addSeconds, newId } from '@hookline/runtime';
import type { Context } from '../context.ts';
import { generateKey, hashKey } from './key-hashes.ts';
import { holderOfOperatorKey, operatorKeyIdOf, revokedMaker, withinLife, type Operator } from './operators.ts';

const LAST_USE_STEP_SECONDS = 60;

const holdKey = statement<{ id: string }>('SELECT FROM operator_keys WHERE id = $id FOR KEY SHARE');

/** It ends no later than its maker. */
export async function createOperatorKey(
  { db, clock }: Context,
  { name, role, workspaces, payloads, expires_at: asked = null }: CreateOperatorKey,
  maker: Operator,
): Promise<OperatorKeyRow & { key: string }> {
  const createdAt = clock.now();
  if (asked && asked <= createdAt) throw invalid('expires_at', 'expected a time in the future');
  const key = generateKey('operator');
  const row = {
    id: newId('key', createdAt),
    hash: hashKey(key),
    name,
    role,
    workspaces,
    payloads,
    createdAt,
    createdBy: maker.keyId,
    expiresAt: asked ? withinLife(maker.keyExpiresAt, asked) : maker.keyExpiresAt,
    lastUsedAt: null,
  };
  await db.transaction(async (tx) => {
    // Whoever revokes the maker must then find all that it has made.
    const makerId = operatorKeyIdOf(maker);
    if (makerId && !(await holdKey.first(tx, { id: makerId }))) throw revokedMaker();
    await tx.models((m) => m.operatorKey.create({ data: { ...row, workspaces: workspaces ?? undefined } }));
  });
  return { ...row, key };
}

/** Its console sessions and portal links end with it. */
export async function revokeOperatorKey({ db }: Context, id: string): Promise<void> {
  const { count } = await db.models((m) => m.operatorKey.deleteMany({ where: { id } }));
  if (count === 0) throw notFound('operator key', id);
}

// It waits for no lock, since publishes may be waiting for this.
const saveLastUse = statement<{ ids: string[]; now: Date }>(
  `UPDATE operator_keys SET last_used_at = $now
   WHERE id IN (SELECT id FROM operator_keys WHERE id = ANY($ids) FOR NO KEY UPDATE SKIP LOCKED)`,
);

/** One write a minute for each key at most. If it fails, the key works all the same. */
export async function noteUse({ db, clock, logger }: Context, keys: OperatorKeyRow[]): Promise<void> {
  const now = clock.now();
  const ids = keys
    .filter(({ expiresAt }) => !expiresAt || expiresAt > now)
    .filter(({ lastUsedAt }) => !lastUsedAt || addSeconds(lastUsedAt, LAST_USE_STEP_SECONDS) <= now)
    .map(({ id }) => id);
  if (ids.length === 0) return;
  await saveLastUse(db, { ids, now }).catch((err: unknown) => logger.warn({ err }, 'last_used_at was not saved'));
}

const findKeys = statement<{ hashes: string[] }, OperatorKeyRow>(
  'SELECT * FROM operator_keys WHERE hash = ANY($hashes)',
);

/** The holders of those keys that exist, by key. */
export async function readOperators(context: Context, keys: string[]): Promise<Map<string, Operator>> {
  const byHash = new Map(keys.map((key) => [hashKey(key), key]));
  const rows = await findKeys(context.db, { hashes: [...byHash.keys()] });
  await noteUse(context, rows);
  return new Map(rows.map((row) => [byHash.get(row.hash) as string, holderOfOperatorKey(row)]));
}
