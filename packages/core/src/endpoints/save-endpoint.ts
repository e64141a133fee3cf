import { statement, type EndpointSettings, type Transaction } from '@hookline/db';

export type EndpointChange = Partial<EndpointSettings>;

/** The transaction has raised the workspace's version. */
export async function saveEndpoint(tx: Transaction, id: string, data: EndpointChange): Promise<void> {
  await tx.models((m) => m.endpoint.updateMany({ where: { id }, data }));
}

export const resetHealth = statement<{ id: string }>(
  `UPDATE endpoint_health SET failing_since = NULL, last_failure_at = NULL, last_error_code = NULL, last_error_message = NULL
   WHERE endpoint_id = $id`,
);
