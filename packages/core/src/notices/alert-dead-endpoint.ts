import { OPERATOR_WORKSPACE, type DeliveryError } from '@hookline/contract';
import {
  claimAlert,
  countFailuresAfter,
  findOwnedEndpoints,
  insertNotices,
  listEndpointsWithUnreportedFailures,
  takeFailureReports,
  type OwnedEndpoint,
  type Transaction,
} from '@hookline/db';
import { addSeconds, newId, takeTurns, untilNone, type Steps } from '@hookline/runtime';
import type { Context } from '../context.ts';
import { policyOf } from '../workspaces/policy.ts';
import { notifyOfEndpoint } from './notify-of-endpoint.ts';

const BATCH = 200;

async function alertIfDead(
  context: Context,
  tx: Transaction,
  endpoint: OwnedEndpoint,
  latestReport: string,
): Promise<void> {
  const { alert_after_failures: failures, alert_window_seconds: window } = policyOf(context, endpoint.workspace);
  const now = context.clock.now();
  const windowStart = addSeconds(now, -window);
  const alertedAt = endpoint.health?.alertedAt;
  if (failures === null || (alertedAt && alertedAt > windowStart)) return;
  if ((await countFailuresAfter(tx, endpoint.id, windowStart, failures)) < failures) return;
  if (!(await claimAlert(tx, endpoint.id, windowStart, now))) return;
  const { last_error: lastError } = JSON.parse(latestReport) as { last_error: DeliveryError };
  await notifyOfEndpoint(context, tx, endpoint, { kind: 'alert', failures }, lastError);
}

/** Gives the reports that it dealt with. */
async function reportFailures(context: Context, tx: Transaction, endpointId: string): Promise<string[]> {
  const reports = await takeFailureReports(tx, endpointId, BATCH);
  const latest = reports.at(-1);
  if (latest === undefined) return reports;
  const [endpoint] = await findOwnedEndpoints(tx, [endpointId]);
  if (!endpoint) return reports;
  const { workspaceKey } = endpoint;
  if (endpoint.workspace.id !== OPERATOR_WORKSPACE) {
    await insertNotices(
      tx,
      reports.map((data) => ({ id: newId('note', context.clock.now()), workspaceKey, type: 'delivery.failed', data })),
    );
  }
  await alertIfDead(context, tx, endpoint, latest);
  return reports;
}

/** Deals with each delivery that has failed for good, once: the operator hears of it, and it may cause an alert. */
export function alertOfFailures(context: Context): Steps {
  const { db } = context;
  return takeTurns(
    () => listEndpointsWithUnreportedFailures(db),
    ({ id }) => untilNone(() => db.transaction((tx) => reportFailures(context, tx, id))),
  );
}
