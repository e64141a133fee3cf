import { setTimeout as pause } from 'node:timers/promises';
import { openContext } from '@hookline/core';
import { createDuties } from '@hookline/janitor';
import { createLogger, parseSettings, systemClock } from '@hookline/runtime';
import { Redis } from 'ioredis';
import { ok } from '../../test/support/caller.ts';
import { onCleanUp } from '../../test/support/clean-up.ts';
import { until } from '../../test/support/until.ts';
import { addHistory, vacuumAndCheckpoint } from '../history.ts';
import { realisticEvent } from '../realistic-events.ts';
import { interleave, median, report } from '../report.ts';
import { startHookline } from '../targets.ts';
import { batchOf, filler, measureThroughput, newEvent, post, repeat, startSink } from '../traffic.ts';
import { peakMegabytes, watchCpu } from '../usage.ts';
import { withHistory } from './cost-of-history.ts';

function readings({ system, workspaces: [workspace] }) {
  const get = (path) => () => ok(system.admin.get(path, { 'workspace-id': workspace.id }));
  const context = openContext(parseSettings(system.env), systemClock, createLogger('silent'));
  onCleanUp(() => context.close());
  const duties = Object.values(createDuties());
  system.check = undefined;
  return {
    'a log page': get(`${workspace.endpoints[0].path}/deliveries`),
    'a feed page': get('/events'),
    "an endpoint's stats": get(`${workspace.endpoints[0].path}/stats`),
    "the console's stats": get('/stats/overview'),
    'what is missing': get(`${workspace.endpoints[0].path}/missing`),
    'the troubled endpoints': get('/stats/troubled-endpoints'),
    async 'an idle janitor round'() {
      await context.queue.connected();
      for (const steps of duties.map(({ chore }) => chore(context))) while (!(await steps.next()).done);
    },
  };
}

export async function history(servers, rounds) {
  const [small, large] = [await withHistory(servers, 0, 1), await withHistory(servers, 5_000_000, 1)];
  const tasks = {
    small: () => measureThroughput(small, 10_000, realisticEvent),
    large: () => measureThroughput(large, 10_000, realisticEvent),
  };
  await interleave(1, tasks);
  const rates = await interleave(rounds, tasks);
  report('throughput with no history', median(rates.small), '/s');
  report(
    'throughput with 5,000,000 finished deliveries, against that',
    median(rates.large) / median(rates.small),
    '×',
    { atLeast: 0.95 },
  );

  const timed = (read) => async () => {
    const start = performance.now();
    await read();
    return performance.now() - start;
  };
  const [ofSmall, ofLarge] = [readings(small), readings(large)];
  for (const name of Object.keys(ofSmall)) {
    const ms = await interleave(101, { small: timed(ofSmall[name]), large: timed(ofLarge[name]) });
    report(`${name}, against ${median(ms.small).toFixed(1)} ms`, median(ms.large) / median(ms.small), '×', {
      atMost: 1.5,
    });
  }
}

/** No worker runs, and each delivery has an ordering key of its own. */
export async function overview(servers) {
  const target = await startHookline(servers, { settings: { HOOKLINE_METRICS_PORT: '0' } });
  await target.processes.worker.stop();
  const workspace = await target.addWorkspace([target.sink.url], { ordered: true });
  await addHistory(target, workspace, Number(process.env.HOOKLINE_BENCH_BACKLOG ?? 3_500_000), {
    as: 'pending',
    small: true,
  });
  await vacuumAndCheckpoint(target);
  for (const [name, read] of Object.entries({
    'the overview': () => ok(target.system.admin.get('/stats/overview')),
    'the troubled endpoints': () => ok(target.system.admin.get('/stats/troubled-endpoints')),
    "the janitor's /metrics": async () => (await fetch(`${target.processes.janitor.metricsUrl}/metrics`)).text(),
  })) {
    const times = [];
    await repeat(7, 1, async () => {
      // The metrics are kept for a second.
      await pause(1100);
      const start = performance.now();
      await read();
      times.push(performance.now() - start);
    });
    report(name, median(times), 'ms', { atMost: 200 });
  }
}

/** 5,000 paused endpoints have each missed an event. */
export async function atRest(servers) {
  const target = await startHookline(servers);
  target.system.check = undefined;
  await repeat(5000, 8, async () => (await target.addWorkspace([target.sink.url], { status: 'disabled' })).publish());
  await vacuumAndCheckpoint(target);
  await pause(10_000);
  const used = watchCpu({ janitor: target.pids.janitor, Postgres: servers.pids.Postgres });
  await pause(30_000);
  report('the janitor and Postgres', Object.values(used()).reduce((sum, each) => sum + each) / 300_000, '% core', {
    atMost: 5,
  });
}

export function reportMemory({ pids }) {
  for (const [name, pid] of Object.entries(pids))
    report(`peak memory of the ${name}`, peakMegabytes(pid), 'MB', { atMost: 400 });
}

/** Half a million deliveries wait on slow receivers, and Redis then loses them all. */
export async function backlog(servers) {
  const target = await startHookline(servers, { fanOut: 5, sink: await startSink({ delayMs: 8000 }) });
  await repeat(204, 4, (n) => post(target, target.keys[n % target.keys.length], '/events/batch', batchOf(500)));
  const { queue, close } = openContext(parseSettings(target.system.env), systemClock, createLogger('silent'));
  onCleanUp(close);
  await queue.connected();
  const redis = new Redis(queue.setup.urls[0].href);
  onCleanUp(() => redis.disconnect());
  report("Redis's memory", Number(/used_memory:(\d+)/.exec(await redis.info('memory'))[1]) / 2 ** 20, 'MB');
  const countJobs = () => queue.shards[0].bull.getJobCountByTypes('delayed', 'waiting-children');
  const count = await countJobs();
  const start = performance.now();
  await redis.flushdb('ASYNC');
  await until(async () => (await countJobs()) >= count * 0.8, 600_000);
  report(`after a flush, 80% of its ${count} jobs are back in`, (performance.now() - start) / 1000, 's');
  reportMemory(target);
}

export async function largeEvents(servers) {
  const target = await startHookline(servers, { fanOut: 2, sink: await startSink({ delayMs: 2000 }) });
  const fields = JSON.stringify(filler(2 ** 20 - 100));
  await repeat(500, 16, (n) => post(target, target.keys[n % target.keys.length], '/events', newEvent(fields)));
  await target.sink.take(1000);
  reportMemory(target);
}
