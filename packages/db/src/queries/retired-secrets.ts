import type { Sql, Transaction } from '../database.ts';

export async function insertRetiredSecret(tx: Transaction, endpointId: string, hash: string): Promise<void> {
  await tx.models((m) => m.retiredSecret.createMany({ data: { endpointId, hash }, skipDuplicates: true }));
}

export async function hasRetiredSecret(sql: Sql, endpointId: string, hash: string): Promise<boolean> {
  return (await sql.models((m) => m.retiredSecret.count({ where: { endpointId, hash } }))) > 0;
}
