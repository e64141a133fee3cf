import { NO_WORKSPACE } from '@hookline/runtime';
import type { Sql, Transaction } from '../database.ts';
import { distinctValues, walkIndex } from '../paging.ts';
import { statement } from '../statement.ts';
import type { EndpointRef } from './endpoints.ts';
import { policyInterval, type BasePolicies } from './workspaces.ts';

export function listEndpointsWithUnreportedFailures(sql: Sql): Promise<EndpointRef[]> {
  return sql.rows(
    `SELECT endpoint_id AS id, coalesce((SELECT workspace_key FROM endpoints WHERE id = endpoint_id), $1) AS workspace_key
     FROM (${distinctValues('failures', 'endpoint_id', 'report IS NOT NULL')}) unreported`,
    [NO_WORKSPACE],
  );
}

/** Gives the reports as JSON text, oldest first. It clears them, so it belongs in the transaction that stores them. */
export async function takeFailureReports(tx: Transaction, endpointId: string, limit: number): Promise<string[]> {
  const from = { endpoint_id: '$1::text', failed_at: "'-infinity'::timestamptz" };
  const rows = await tx.rows<{ report: string }>(
    `WITH taken AS MATERIALIZED (
      SELECT * FROM failures WHERE report IS NOT NULL AND ${walkIndex({ from, direction: 'ASC', rows: limit })}
      FOR UPDATE SKIP LOCKED
    ), marked AS (
      UPDATE failures SET report = NULL WHERE delivery_id = ANY(ARRAY(SELECT delivery_id FROM taken))
    )
    SELECT report::text FROM taken ORDER BY failed_at`,
    [endpointId],
  );
  return rows.map(({ report }) => report);
}

/** Stops counting at `enough`. */
export function countFailuresAfter(sql: Sql, endpointId: string, after: Date, enough: number): Promise<number> {
  return sql.models((m) =>
    m.failure.count({
      where: { endpointId, failedAt: { gt: after } },
      orderBy: { failedAt: 'desc' },
      take: enough,
    }),
  );
}

/** Whether this caller is the one to alert: there has been no alert after `windowStart`. */
export async function claimAlert(tx: Transaction, endpointId: string, windowStart: Date, now: Date): Promise<boolean> {
  const { count } = await tx.models((m) =>
    m.endpointHealth.updateMany({
      where: { endpointId, OR: [{ alertedAt: null }, { alertedAt: { lte: windowStart } }] },
      data: { alertedAt: now },
    }),
  );
  return count > 0;
}

export const deleteOldFailures = statement<{ policies: BasePolicies; now: Date; limit: number }>(
  `DELETE FROM failures WHERE delivery_id = ANY(ARRAY(
     SELECT old.delivery_id FROM (${distinctValues('failures', 'endpoint_id')}) failing
     JOIN endpoints e ON e.id = failing.endpoint_id JOIN workspaces w ON w.key = e.workspace_key, LATERAL (
       SELECT delivery_id FROM failures
       WHERE endpoint_id = e.id AND failed_at <= $now::timestamptz - ${policyInterval('alert_window_seconds')} AND report IS NULL
       LIMIT $limit
     ) old LIMIT $limit
   )) RETURNING 1`,
);
