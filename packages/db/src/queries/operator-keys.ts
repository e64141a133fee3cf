import type { Role } from '@hookline/contract';
import type { Sql, Transaction } from '../database.ts';
import type { ConsoleSession, OperatorKey } from '../generated/client.ts';

export type OperatorKeyRow = OperatorKey & { role: Role };
export type SessionRow = ConsoleSession & { operatorKey: OperatorKeyRow | null };

export function findOperatorKeys(sql: Sql, hashes: string[]): Promise<OperatorKeyRow[]> {
  return sql.rows('SELECT * FROM operator_keys WHERE hash = ANY($1)', [hashes]);
}

export async function insertOperatorKey(sql: Sql, key: OperatorKeyRow): Promise<void> {
  await sql.models((m) => m.operatorKey.create({ data: key }));
}

/** False if it has been revoked. Otherwise it cannot be until the transaction ends. */
export async function holdOperatorKey(tx: Transaction, id: string): Promise<boolean> {
  return (await tx.rows('SELECT 1 FROM operator_keys WHERE id = $1 FOR KEY SHARE', [id])).length > 0;
}

export async function deleteOperatorKey(sql: Sql, id: string): Promise<boolean> {
  return (await sql.models((m) => m.operatorKey.deleteMany({ where: { id } }))).count > 0;
}

/** Waits for no lock, since publishes may be waiting for this. */
export async function saveLastUse(sql: Sql, ids: string[], now: Date): Promise<void> {
  await sql.rows(
    `UPDATE operator_keys SET last_used_at = $2
     WHERE id IN (SELECT id FROM operator_keys WHERE id = ANY($1) FOR NO KEY UPDATE SKIP LOCKED)`,
    [ids, now],
  );
}

export function findSessions(sql: Sql, hashes: string[]): Promise<SessionRow[]> {
  return sql.models((m) =>
    m.consoleSession.findMany({ where: { hash: { in: hashes } }, include: { operatorKey: true } }),
  ) as Promise<SessionRow[]>;
}

export async function insertSession(sql: Sql, session: ConsoleSession): Promise<void> {
  await sql.models((m) => m.consoleSession.create({ data: session }));
}

export async function deleteSession(sql: Sql, id: string): Promise<boolean> {
  return (await sql.models((m) => m.consoleSession.deleteMany({ where: { id } }))).count > 0;
}
