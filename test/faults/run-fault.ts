import { ok } from '../support/caller.ts';
import { until } from '../support/until.ts';
import { DELIVERIES } from '../support/long-log.ts';
import { SLOTS_PER_ENDPOINT, startTraffic } from './rig.ts';

/** The sequences that arrived after a later one of their key. A repeat may come late, so only first arrivals count. */
function outOfOrder(requests) {
  const [latest, seen] = [new Map(), new Set()];
  return requests.filter(({ status, json: { sequence, data } }) => {
    if (status !== 200 || seen.has(sequence)) return false;
    const late = sequence < (latest.get(data.key) ?? 0);
    seen.add(sequence);
    latest.set(data.key, sequence);
    return late;
  }).length;
}

/**
 * How many of the workspace's three totals are wrong. The receivers tell what was published, since a publish may commit
 * and lose its answer. An attempt counts once it is recorded, and one that a crash kept from that is made again. The
 * janitor may be adding the totals up meanwhile.
 */
async function wrongUsage({ system, sql }, { workspace, targets }) {
  const { data } = await ok(system.admin.get(`/usage?workspace_id=${workspace.id}`));
  const arrived = Object.values(targets).map(({ receiver }) => new Set(receiver.requests.map(({ json }) => json.id)));
  const [{ attempts }] = await sql(
    `SELECT sum(attempt_count)::int AS attempts FROM ${DELIVERIES}
     WHERE workspace_key = (SELECT key FROM workspaces WHERE id = $1)`,
    [workspace.id],
  );
  const seen = { events: arrived[0].size, deliveries: arrived.reduce((sum, { size }) => sum + size, 0), attempts };
  const total = (name) => data.reduce((sum, day) => sum + day[name], 0);
  return Object.entries(seen).filter(([name, count]) => total(name) !== count).length;
}

/** Injects one fault under traffic. Gives the counts, and `problems`: each promise that was broken. */
export async function runFault(rig, name, patienceMs = 60_000) {
  const fault = rig.faults[name];
  const traffic = (rig.traffic = await startTraffic(rig));
  const endpointIds = Object.values(traffic.targets).map(({ endpoint }) => endpoint.id);
  const count = async (rows) => (await rig.sql(`SELECT FROM ${rows} AND endpoint_id = ANY($1)`, [endpointIds])).length;
  let endedAt;
  try {
    await rig.during(20);
    await fault.inject(rig);
    endedAt = Date.now();
    const known = traffic.answers.length;
    await until(() => traffic.answers.slice(known).filter(({ status }) => status === 202).length >= 10);
  } finally {
    await traffic.stop();
  }
  await until(async () => (await count(`${DELIVERIES} WHERE status = 'pending'`)) === 0, patienceMs).catch(() => {});

  const accepted = traffic.answers.filter(({ status }) => status === 202).map(({ id }) => id);
  const result = {
    accepted: accepted.length,
    lost: 0,
    repeated: 0,
    settledSeconds: (Date.now() - endedAt) / 1000,
    slowestPublishMs: Math.max(...traffic.answers.map(({ ms }) => ms)),
  };
  for (const { receiver } of Object.values(traffic.targets)) {
    const arrived = receiver.requests.filter(({ status }) => status === 200).map(({ json }) => json.id);
    const distinct = new Set(arrived);
    result.lost += accepted.filter((id) => !distinct.has(id)).length;
    result.repeated += arrived.length - distinct.size;
  }

  const statuses = new Set(traffic.answers.map(({ status }) => status));
  const broken = {
    'accepted events did not arrive': result.lost,
    'deliveries were not delivered': await count(`${DELIVERIES} WHERE status <> 'delivered'`),
    'repeats beyond the requests in flight': Math.max(
      0,
      result.repeated - fault.strikes * SLOTS_PER_ENDPOINT * endpointIds.length,
    ),
    'attempts were used up by our own fault': await count(
      `(SELECT e.id AS endpoint_id, a.response_status FROM earlier_attempts a JOIN ended_deliveries d ON d.id = delivery_id
        JOIN endpoints e ON e.key = endpoint_key) attempts WHERE response_status IS NULL`,
    ),
    'totals of usage are wrong': await wrongUsage(rig, traffic),
    'endpoints are marked as failing': await count('endpoint_health WHERE failing_since IS NOT NULL'),
    'events arrived out of order': outOfOrder(traffic.targets.ordered.receiver.requests),
    [`wrong answers to publishing (${[...statuses].join()})`]: Number(
      !statuses.has(fault.answers.at(-1)) || [...statuses].some((status) => !fault.answers.includes(status)),
    ),
    'processes ended by themselves': Object.values(rig.processes).filter((each) => !each.isRunning()).length,
  };
  return {
    ...result,
    problems: Object.entries(broken).flatMap(([problem, times]) => (times > 0 ? `${times} ${problem}` : [])),
  };
}
