import { OPERATOR_WORKSPACE, type DeliveryError } from '@hookline/contract';
import {
  distinctValues,
  findOwnedEndpoints,
  statement,
  walkIndex,
  type EndpointRef,
  type OwnedEndpoint,
  type Transaction,
} from '@hookline/db';
import { addSeconds, newId, NO_WORKSPACE, takeTurns, untilNone, type Steps } from '@hookline/runtime';
import type { Context } from '../context.ts';
import { policyOf } from '../workspaces/policy.ts';
import { notifyOfEndpoint } from './notify-of-endpoint.ts';

const BATCH = 200;

const listUnreported = statement<object, EndpointRef>(
  `SELECT endpoint_id AS id, coalesce((SELECT workspace_key FROM endpoints WHERE id = endpoint_id), ${NO_WORKSPACE}) AS workspace_key
   FROM (${distinctValues('failures', 'endpoint_id', 'report IS NOT NULL')}) unreported`,
);

const OLDEST = { endpoint_id: '$endpointId::text', failed_at: "'-infinity'::timestamptz" };

// Gives the reports as JSON text, oldest first. It clears them, so it belongs in the transaction that stores them.
const takeReports = statement<{ endpointId: string }, { report: string }>(
  `WITH taken AS MATERIALIZED (
     SELECT * FROM failures WHERE report IS NOT NULL AND ${walkIndex({ from: OLDEST, direction: 'ASC', rows: BATCH })}
     FOR UPDATE SKIP LOCKED
   ), marked AS (
     UPDATE failures SET report = NULL WHERE delivery_id = ANY(ARRAY(SELECT delivery_id FROM taken))
   )
   SELECT report::text FROM taken ORDER BY failed_at`,
);

// Gives a row if this caller is the one to alert: the window has enough failures, and no alert yet.
const claimAlert = statement<{ id: string; failures: number; windowStart: Date; now: Date }>(
  `UPDATE endpoint_health SET alerted_at = $now
   WHERE endpoint_id = $id AND (alerted_at IS NULL OR alerted_at <= $windowStart) AND EXISTS (
     SELECT FROM failures WHERE endpoint_id = $id AND failed_at > $windowStart ORDER BY failed_at DESC OFFSET $failures::int - 1 LIMIT 1
   ) RETURNING 1`,
);

async function alertIfDead(
  context: Context,
  tx: Transaction,
  endpoint: OwnedEndpoint,
  latestReport: string,
): Promise<void> {
  const { alert_after_failures: failures, alert_window_seconds: window } = policyOf(context, endpoint.workspace);
  const now = context.clock.now();
  const windowStart = addSeconds(now, -window);
  if (failures === null || !(await claimAlert.first(tx, { id: endpoint.id, failures, windowStart, now }))) return;
  const { last_error: lastError } = JSON.parse(latestReport) as { last_error: DeliveryError };
  await notifyOfEndpoint(context, tx, endpoint, { kind: 'alert', failures }, lastError);
}

/** Gives the reports that it dealt with. */
async function reportFailures(context: Context, tx: Transaction, endpointId: string): Promise<string[]> {
  const reports = (await takeReports(tx, { endpointId })).map(({ report }) => report);
  const latest = reports.at(-1);
  if (latest === undefined) return reports;
  const [endpoint] = await findOwnedEndpoints(tx, [endpointId]);
  if (!endpoint) return reports;
  const { workspaceKey } = endpoint;
  if (endpoint.workspace.id !== OPERATOR_WORKSPACE) {
    const notices = reports.map((data) => ({
      id: newId('note', context.clock.now()),
      workspaceKey,
      type: 'delivery.failed',
      data,
    }));
    await tx.models((m) => m.notice.createMany({ data: notices }));
  }
  await alertIfDead(context, tx, endpoint, latest);
  return reports;
}

/** Deals with each delivery that has failed for good, once: the operator hears of it, and it may cause an alert. */
export function alertOfFailures(context: Context): Steps {
  const { db } = context;
  return takeTurns(
    () => listUnreported(db, {}),
    ({ id }) => untilNone(() => db.transaction((tx) => reportFailures(context, tx, id))),
  );
}
