// What the history takes of the disk, and what it costs to purge and to upgrade.
import { setTimeout as pause } from 'node:timers/promises';
import { ok } from '../../test/support/caller.ts';
import { runHookline } from '../../test/support/process.ts';
import { until } from '../../test/support/until.ts';
import { addHistory, vacuumAndCheckpoint } from '../history.ts';
import { realisticEvent, variedFields, zipf } from '../realistic-events.ts';
import { buildRelease, RELEASE } from '../release.ts';
import { percentile, report } from '../report.ts';
import { startHookline } from '../targets.ts';
import { measureThroughput, post, publishSteadily, repeat } from '../traffic.ts';

const numberOf = async ({ system }, query) => Number(Object.values((await system.sql(query))[0])[0]);
const sizeOf = (target) => numberOf(target, 'SELECT pg_database_size(current_database())');
const walOf = (target) => numberOf(target, "SELECT pg_current_wal_lsn() - '0/0'");

/**
 * A vacuum follows each round, as it would in time. The first three are left out, since they make the room that busy tables
 * use again: an index reuses a page only after two vacuums.
 */
async function measureStorage(target, { deliveries, failures }) {
  if (failures > 0) {
    const policy = { retry_schedule: Array(failures).fill(1) };
    for (const { id } of target.workspaces) await ok(target.system.admin.patch(`/workspaces/${id}`, { policy }));
    const seen = new Map();
    target.sink.answer = (response) => {
      const id = response.req.headers['hookline-event-id'];
      seen.set(id, (seen.get(id) ?? 0) + 1);
      if (seen.get(id) > failures) response.end();
      else response.writeHead(500, { 'content-type': 'application/json' }).end('{"error":"Internal Server Error"}');
    };
  }
  async function round() {
    await repeat(deliveries / target.fanOut, 64, (n) => post(target, target.keys[n % 10], '/events', realisticEvent()));
    await target.sink.take(deliveries * (1 + failures));
    await until(async () => (await ok(target.system.admin.get('/stats/overview'))).backlog.due === 0);
    await target.system.sql('VACUUM');
  }
  await repeat(3, 1, round);
  await target.system.sql('CHECKPOINT');
  const [size, wal] = [await sizeOf(target), await walOf(target)];
  await repeat(3, 1, round);
  const costs = {
    stored: ((await sizeOf(target)) - size) / 3 / deliveries,
    wal: ((await walOf(target)) - wal) / 3 / deliveries,
  };
  await Promise.all(Object.values(target.processes).map((process) => process.stop()));
  return costs;
}

export async function storage(servers) {
  const program = buildRelease();
  for (const { name, fanOut, goals, ...load } of [
    { name: 'at fan-out 1', fanOut: 1, deliveries: 6000, failures: 0, goals: { stored: 0.5, wal: 0.7 } },
    { name: 'at fan-out 5', fanOut: 5, deliveries: 6000, failures: 0, goals: { stored: 0.35 } },
    { name: 'after three failed attempts', fanOut: 1, deliveries: 2000, failures: 3, goals: { stored: 0.5 } },
  ]) {
    const now = await measureStorage(await startHookline(servers, { fanOut }), load);
    const then = await measureStorage(await startHookline(servers, { fanOut, program }), load);
    for (const [cost, atMost] of Object.entries(goals)) {
      const figures = `${Math.round(now[cost])} bytes, against ${Math.round(then[cost])}`;
      report(`${cost} ${name}: ${figures}`, now[cost] / then[cost], '×', { atMost });
    }
  }
}

export async function withHistory(servers, deliveries, daysAgo) {
  const target = await startHookline(servers);
  for (const workspace of target.workspaces)
    await addHistory(target, workspace, deliveries / target.workspaces.length, { as: 'delivered', daysAgo });
  await vacuumAndCheckpoint(target);
  return target;
}

/** The release's own tables are filled as it would have left them. With `troubled`, of ten deliveries one has failed, and one is pending. */
async function addHistoryOfRelease(target, count, { daysAgo = 0, troubled = false }) {
  await target.system.sql(
    `WITH past AS (
       SELECT e.workspace_key, e.id AS endpoint, e.url, n AS sequence, now() - $3::int * interval '1 day' + n * interval '1 ms' - interval '1 hour' AS at, gen_random_uuid()::text AS key,
              '0my3i3kd8' || lpad(n::text, 9, '0') || lpad(e.workspace_key::text, 6, '0') || '0000' AS tail,
              CASE WHEN $4 AND n % 10 = 0 THEN 'failed' WHEN $4 AND n % 10 = 1 THEN 'pending' ELSE 'delivered' END AS status,
              CASE WHEN $4 AND n % 10 < 2 THEN 'timeout' END AS error
       FROM generate_series(1, $1::int / 10) n, endpoints e ORDER BY n
     ), events AS (
       INSERT INTO events (id, workspace_key, sequence, type, data, idempotency_key, resource_id, delivery_count, created_at)
       SELECT 'evt_' || tail, workspace_key, sequence, 'thing.happened', $2, key, key, 1, at FROM past
     ), deliveries AS (
       INSERT INTO deliveries (id, workspace_key, endpoint_id, event_id, event_type, event_sequence, data_bytes, origin, status,
                               attempt_count, error_code, created_at, next_attempt_at, completed_at)
       SELECT 'dlv_' || tail, workspace_key, endpoint, 'evt_' || tail, 'thing.happened', sequence, 1000, 'publish', status, 1, error, at,
              CASE WHEN status = 'pending' THEN at END, CASE WHEN status <> 'pending' THEN at END FROM past
     ), counted AS (
       UPDATE workspace_counters SET sequence = $1::int / 10
     )
     INSERT INTO attempts (delivery_id, number, host, url, started_at, duration_ms, error_code)
     SELECT 'dlv_' || tail, 1, '127.0.0.1', url, at, 1, error FROM past`,
    [count, Buffer.from(variedFields()), daysAgo, troubled],
  );
  await vacuumAndCheckpoint(target);
}

/** Shortens the retention. Gives the events that are purged in a second, and the times of the publishes meanwhile. */
async function measurePurge(target, count, countPurged) {
  const policy = { delivery_retention_seconds: 86_400, event_retention_seconds: 86_400 };
  for (const { id } of target.workspaces) await ok(target.system.admin.patch(`/workspaces/${id}`, { policy }));
  const purged = () => numberOf(target, countPurged);
  await until(async () => (await purged()) > 0);
  let done = false;
  const publishing = publishSteadily(target, 200, () => !done);
  await until(async () => (await pause(250), await purged()) === count, 1_800_000).finally(() => (done = true));
  const answers = await publishing;
  await Promise.all(Object.values(target.processes).map((process) => process.stop()));
  return { rate: count / (answers.length / 200), answers };
}

/** The release gets a fifth as many, which spares minutes and can only favour it. */
export async function purge(servers) {
  const COUNT = 1_000_000;
  const old = await startHookline(servers, { program: buildRelease() });
  await addHistoryOfRelease(old, COUNT / 5, { daysAgo: 6 });
  const then = await measurePurge(old, COUNT / 5, 'SELECT sum(purged_sequence) FROM workspace_counters');

  const target = await withHistory(servers, COUNT, 6);
  await measureThroughput(target, 5000);
  const usual = percentile(await publishSteadily(target, 200, (seconds) => seconds < 30), 0.99);
  const { rate, answers } = await measurePurge(target, COUNT, 'SELECT sum(purged_sequence) FROM purge_positions');
  report('events that are purged with their deliveries', rate, '/s');
  report(`against ${RELEASE.version}, with ${Math.round(then.rate)}`, rate / then.rate, '×', { atLeast: 4 });
  report('publish p99 at 200 events a second, as usual', usual, 'ms');
  report('publish p99 meanwhile, against that', percentile(answers, 0.99) / usual, '×', { atMost: 2 });
}

/** Events expire as fast as they come. Autovacuum looks more often, so that a short retention has as many turns of it as a real one. */
export async function steadyPurge(servers) {
  const [RETENTION, RATE] = [30, Number(process.env.HOOKLINE_BENCH_RATE ?? 400)];
  const policy = { delivery_retention_seconds: RETENTION, event_retention_seconds: RETENTION };
  const target = await startHookline(servers, { settings: { HOOKLINE_POLICY: JSON.stringify(policy) } });
  target.system.check = undefined;
  await target.system.sql('ALTER SYSTEM SET autovacuum_naptime = 5');
  await target.system.sql('SELECT pg_reload_conf()');
  const keys = [];
  await repeat(3000, 8, async () => keys.push((await target.addWorkspace([target.sink.url])).key));
  const nextKey = zipf(keys);
  const [lags, sizes] = [[], []];
  let done = false;
  const publishing = publishSteadily(
    target,
    RATE,
    () => !done,
    () => [nextKey(), realisticEvent()],
  );
  for (let period = 0; period < 6; period++) {
    for (let look = 0; look < RETENTION / 2; look++) {
      await pause(2000);
      const oldest = 'SELECT extract(epoch FROM now() - created_at) FROM events ORDER BY id LIMIT 1';
      lags.push((await numberOf(target, oldest)) - RETENTION);
    }
    sizes.push(await sizeOf(target));
  }
  done = true;
  await publishing;
  report(`behind at most, at ${RATE} events a second in 3,000 workspaces`, Math.max(...lags), 's', { atMost: 30 });
  report("the database's size after six periods, against that after three", sizes[5] / sizes[2], '×', { atMost: 1.15 });
}

export async function upgrade(servers) {
  const COUNT = 500_000;
  const target = await startHookline(servers, { program: buildRelease() });
  await Promise.all(Object.values(target.processes).map((process) => process.stop()));
  await addHistoryOfRelease(target, COUNT, { troubled: true });
  const start = performance.now();
  const { code, stderr } = await runHookline(['migrate'], { env: target.system.env });
  if (code !== 0) throw new Error(stderr);
  report(`deliveries that are moved from ${RELEASE.version}`, (COUNT * 1000) / (performance.now() - start), '/s', {
    atLeast: 15_000,
  });
}
