import type { DeliveryError } from '@hookline/contract';
import type { Sql } from '../database.ts';
import type { Endpoint } from '../generated/client.ts';
import type { RowOf } from '../models.ts';
import { distinctValues } from '../paging.ts';
import { statement } from '../statement.ts';
import { endpointState } from '../states.ts';
import { policyInterval, type BasePolicies, type WorkspaceRow } from './workspaces.ts';

export type EndpointSettings = RowOf<Endpoint>;

/** Of the failures since its last success. */
export interface Health {
  failingSince: Date | null;
  lastFailureAt: Date | null;
  lastErrorCode: DeliveryError['code'] | null;
  lastErrorMessage: string | null;
}

export type EndpointRow = EndpointSettings & Health;
export type OwnedEndpoint = EndpointRow & { workspace: WorkspaceRow };
export type EndpointRef = Pick<Endpoint, 'id' | 'workspaceKey'>;

const load = statement<{ ids: string[] }, EndpointRow>(
  `SELECT e.*, failing_since, last_failure_at, last_error_code, last_error_message
   FROM endpoints e LEFT JOIN LATERAL (SELECT * FROM endpoint_health WHERE endpoint_id = e.id LIMIT 1) h ON true
   WHERE e.id = ANY($ids) ORDER BY e.id`,
);

/** A deleted one too, whose row stays for as long as its log does. */
export async function findLoggedEndpoint(sql: Sql, workspaceKey: number, id: string): Promise<EndpointRow | null> {
  return (await load(sql, { ids: [id] })).find((row) => row.workspaceKey === workspaceKey) ?? null;
}

/** Leaves out the deleted ones. */
export async function loadEndpoints(sql: Sql, ids: string[]): Promise<EndpointRow[]> {
  return (await load(sql, { ids })).filter((row) => endpointState(row) !== 'deleted');
}

const loadOwners = statement<{ endpoints: EndpointRef[] }, WorkspaceRow>(
  'SELECT * FROM workspaces WHERE key = ANY($endpoints.workspaceKey) AND id IS NOT NULL',
);

export async function findOwnedEndpoints(sql: Sql, ids: string[]): Promise<OwnedEndpoint[]> {
  const endpoints = await loadEndpoints(sql, ids);
  const workspaces = new Map((await loadOwners(sql, { endpoints })).map((row) => [row.key, row]));
  return endpoints.flatMap((endpoint) => {
    const workspace = workspaces.get(endpoint.workspaceKey);
    return workspace ? { ...endpoint, workspace } : [];
  });
}

/** An endpoint that is being changed is left for the next round. */
export const eraseExpiredSecrets = statement<{ now: Date; limit: number }>(
  `UPDATE endpoints SET previous_secret = NULL, previous_public_key = NULL, previous_secret_expires_at = NULL
   WHERE id = ANY(ARRAY(
     SELECT id FROM endpoints WHERE previous_secret_expires_at <= $now LIMIT $limit FOR NO KEY UPDATE SKIP LOCKED
   )) RETURNING 1`,
);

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
