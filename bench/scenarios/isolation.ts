// A healthy endpoint's time from publish to arrival, beside others' trouble. Default settings, one worker.
import { setTimeout as pause } from 'node:timers/promises';
import { ok } from '../../test/support/caller.ts';
import { startNameServer } from '../../test/support/name-server.ts';
import { until } from '../../test/support/until.ts';
import { addHistory, vacuumAndCheckpoint } from '../history.ts';
import { percentile, report } from '../report.ts';
import { startHookline } from '../targets.ts';
import { batchOf, measureThroughput, post, publishSteadily, repeat, startSink } from '../traffic.ts';
import { watchCpu } from '../usage.ts';

const ENDPOINTS = 50;

async function warmHookline(servers, settings = {}) {
  const target = await startHookline(servers, { settings });
  await measureThroughput(target, 3000);
  return target;
}

async function reportHealthy(target, goesOn = (seconds) => seconds < 25) {
  const sent = await publishSteadily({ url: target.url, keys: target.keys.slice(0, 1) }, 20, goesOn);
  report('the healthy endpoint, p99', percentile(await target.sink.take(sent.length), 0.99), 'ms', { atMost: 500 });
}

/** A workspace for each URL. Gives the function that publishes 400 events to each. */
async function addOthers(target, urls) {
  const others = [];
  for (const url of urls) others.push(await target.addWorkspace([url]));
  return () =>
    repeat(others.length * 2, 4, (n) => post(target, others[n % others.length].key, '/events/batch', batchOf(200)));
}

const pathsOn = (sink) => Array.from({ length: ENDPOINTS }, (_, n) => `${sink.url}/${n}`);

function reportAttempts(sink) {
  report('hanging endpoints that got attempts meanwhile', sink.paths.size, '', { atLeast: ENDPOINTS });
  report('their attempts', sink.latencies.length, '');
}

export async function hanging(servers) {
  const [target, sink] = [await warmHookline(servers), await startSink({ delayMs: Infinity })];
  await (
    await addOthers(target, pathsOn(sink))
  )();
  sink.paths.clear();
  await reportHealthy(target);
  reportAttempts(sink);
}

export async function hangingAtOnce(servers) {
  const [target, sink] = [await warmHookline(servers), await startSink({ delayMs: 200 })];
  const burst = await addOthers(target, pathsOn(sink));
  await burst();
  await burst();
  await sink.take(5000);
  sink.delayMs = Infinity;
  sink.paths.clear();
  await reportHealthy(target);
  reportAttempts(sink);
}

export async function duringBurst(servers) {
  const [target, sink] = [await warmHookline(servers), await startSink({ delayMs: Infinity })];
  const burst = await addOthers(target, pathsOn(sink));
  let done = false;
  await Promise.all([repeat(3, 1, burst).finally(() => (done = true)), reportHealthy(target, () => !done)]);
}

export async function stalledNames(servers) {
  const target = await warmHookline(servers, (await startNameServer({ 'healthy.test': ['127.0.0.1'] })).env);
  const [{ endpoints, ...workspace }] = target.workspaces;
  await ok(workspace.patch(endpoints[0].path, { url: target.sink.url.replace('127.0.0.1', 'healthy.test') }));
  await (
    await addOthers(
      target,
      Array.from({ length: 20 }, (_, n) => `https://stall-${n}.test/`),
    )
  )();
  await reportHealthy(target);
}

/** Live events to other workspaces and to the very endpoint that is being recovered, until the whole recovery has arrived. */
export async function recovery(servers) {
  const count = 100_000;
  const [target, sink] = [await warmHookline(servers), await startSink()];
  const workspace = await target.addWorkspace([sink.url]);
  await addHistory(target, workspace, count, { as: 'missing' });
  await vacuumAndCheckpoint(target);
  const live = [];
  sink.answer = (response, sentAt) => {
    // Past events have no time of sending.
    if (sentAt > 0) live.push(performance.now() - sentAt);
    response.end();
  };
  const start = performance.now();
  await ok(workspace.post(`${workspace.endpoints[0].path}/recover`, { since: '2000-01-01' }));
  const goesOn = () => sink.latencies.length - live.length < count;
  const [sent] = await Promise.all([
    publishSteadily({ url: target.url, keys: [workspace.key] }, 20, goesOn),
    reportHealthy(target, goesOn),
  ]);
  report('recovered deliveries', (count * 1000) / (performance.now() - start), '/s');
  await until(() => live.length >= sent.length);
  report('live events to the same endpoint, p99', percentile(live, 0.99), 'ms');
  report('the slowest of them', Math.max(...live), 'ms', { atMost: 500 });
}

export async function waiting(servers) {
  const [target, sink] = [await warmHookline(servers), await startSink({ delayMs: 500 })];
  async function reportCpu(name) {
    await pause(12_000);
    const cpu = watchCpu({ ...target.pids, ...servers.pids });
    await pause(20_000);
    report(
      `CPU of all processes and servers, ${name}`,
      Object.values(cpu()).reduce((sum, used) => sum + used) / 200_000,
      '%',
    );
  }
  await reportCpu('idle');
  const held = await target.addWorkspace([(await startSink({ delayMs: Infinity })).url], { max_concurrency: 1 });
  await repeat(40, 4, () => post(target, held.key, '/events/batch', batchOf(500)));
  await reportCpu('with 20,000 waiting');

  const busy = await target.addWorkspace([sink.url], { max_concurrency: 256 });
  await post(target, busy.key, '/events/batch', batchOf(1000));
  await sink.take(1000);
  report('requests in flight to a 500 ms endpoint that allows 256', sink.mostOpen, '', { atLeast: 256 });
}
