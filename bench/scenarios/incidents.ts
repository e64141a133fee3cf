import { setTimeout as pause } from 'node:timers/promises';
import { ok } from '../../test/support/caller.ts';
import { until } from '../../test/support/until.ts';
import { addHistory, vacuumAndCheckpoint } from '../history.ts';
import { percentile, report } from '../report.ts';
import { startHookline } from '../targets.ts';
import { newEvent, post, PUBLISHERS, publishSteadily, repeat } from '../traffic.ts';
import { watchCpu } from '../usage.ts';

const PENDING = Number(process.env.HOOKLINE_BENCH_BACKLOG ?? 1_000_000);
const MANY = PENDING.toLocaleString('en');

/** The publishers go on at full speed, and the workers have a backlog, when the freeze comes. */
export async function freeze(servers, rounds) {
  const target = await startHookline(servers, { fanOut: 5 });
  const { system, sink, keys } = target;
  let done = false;
  const publishing = repeat(PUBLISHERS, PUBLISHERS, async (n) => {
    for (; !done; n++) await post(target, keys[n % keys.length], '/events', newEvent());
  });
  const delays = [];
  for (let round = 0; round < rounds; round++) {
    sink.latencies.length = 0;
    await sink.take(5000);
    const askedAt = performance.now();
    const { id } = await ok(system.admin.post('/freezes', {}));
    await pause(5000);
    delays.push(Math.max(sink.lastAt - askedAt, 0));
    await ok(system.admin.delete(`/freezes/${id}`));
  }
  done = true;
  await publishing;
  report('from asking for a freeze to the last arrival, at worst', Math.max(...delays), 'ms', { atMost: 2000 });
}

/** A workspace beside the usual ones has that many pending deliveries, all frozen. Nothing reads their payloads. */
async function addFrozenBacklog(target, conditions) {
  const { system } = target;
  const workspace = await target.addWorkspace([target.sink.url]);
  await ok(system.admin.post('/freezes', { workspace_id: workspace.id, ...conditions }));
  await addHistory(target, workspace, PENDING, { as: 'pending', daysAgo: 0.01, small: true });
  await vacuumAndCheckpoint(target);
  return workspace;
}

export async function frozen(servers) {
  const target = await startHookline(servers);
  async function percentOfCore() {
    await pause(5000);
    const used = watchCpu({ ...target.pids, ...servers.pids });
    await pause(20_000);
    return Object.values(used()).reduce((sum, each) => sum + each) / 200_000;
  }
  const idle = await percentOfCore();
  await addFrozenBacklog(target, { events: ['thing.*'] });
  report('all processes and servers, idle', idle, '% core');
  report(`with ${MANY} frozen deliveries, more by`, Math.max((await percentOfCore()) - idle, 0), '% core', {
    atMost: 2,
  });
}

export async function cancel(servers) {
  const target = await startHookline(servers);
  const { admin } = target.system;
  const body = { workspace_id: (await addFrozenBacklog(target, {})).id };
  let start = performance.now();
  const { count } = await ok(admin.post('/cancellations', { ...body, dry_run: true }));
  report(`a dry run counts ${count.toLocaleString('en')} in`, (performance.now() - start) / 1000, 's');

  let done = false;
  const publishing = publishSteadily(target, 20, () => !done);
  const used = watchCpu({ ...target.pids, ...servers.pids });
  start = performance.now();
  const { id } = await ok(admin.post('/cancellations', body));
  const { cancelled } = await until(async () => {
    await pause(250);
    const progress = await ok(admin.get(`/cancellations/${id}`));
    return progress.status === 'done' && progress;
  }, 600_000).finally(() => (done = true));
  const seconds = (performance.now() - start) / 1000;
  report(`${cancelled.toLocaleString('en')} pending deliveries are cancelled in`, seconds, 's', { atMost: 120 });
  for (const [name, microseconds] of Object.entries(used())) report(`CPU of ${name}`, microseconds / 1e6, 's');
  const latencies = await target.sink.take((await publishing).length);
  report('publish to arrival in other workspaces meanwhile, p99', percentile(latencies, 0.99), 'ms', { atMost: 1000 });
}

/** Each of 100,000 workspaces has an endpoint and an event, and nothing is owed. */
export async function cancelEverywhere(servers) {
  const target = await startHookline(servers);
  const { admin, sql } = target.system;
  await sql(`
    WITH made AS (
      INSERT INTO workspaces (id, name, preset, policy, payload_version, created_at)
      SELECT 'ws_' || n, 'many', 'combined', '{}', '2026-01-01', now() FROM generate_series(1, 100000) n RETURNING key
    ), counters AS (
      INSERT INTO workspace_counters (workspace_key, sequence) SELECT key, 1 FROM made
    ), endpoints AS (
      INSERT INTO endpoints (id, workspace_key, url, events, header_names, format, brand, max_concurrency, ordered, start_sequence,
                             created_at, secret)
      SELECT 'ep_' || key, key, 'http://127.0.0.1/', '{*}', '{}', 'combined', 'Hookline', 1, false, 0, now(), 'never read' FROM made
    )
    INSERT INTO events (id, workspace_key, sequence, type, data, delivery_count, created_at)
    SELECT 'evt_' || key, key, 1, 'wrong', '{}', 1, now() FROM made`);
  await vacuumAndCheckpoint(target);
  for (const [name, since] of [
    ['with', '2020-01-01'],
    ['without', undefined],
  ]) {
    const start = performance.now();
    const { id } = await ok(admin.post('/cancellations', { events: ['wrong'], since }));
    await until(async () => (await ok(admin.get(`/cancellations/${id}`))).status === 'done', 600_000);
    report(`a cancellation ${name} a time is done in`, (performance.now() - start) / 1000, 's', { atMost: 10 });
  }
}
