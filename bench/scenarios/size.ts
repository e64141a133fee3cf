import { openContext } from '@hookline/core';
import { createDuties } from '@hookline/janitor';
import { createLogger, parseSettings, systemClock } from '@hookline/runtime';
import { Redis } from 'ioredis';
import { ok } from '../../test/support/caller.ts';
import { onCleanUp } from '../../test/support/clean-up.ts';
import { until } from '../../test/support/until.ts';
import { addHistory, vacuumAndCheckpoint } from '../history.ts';
import { interleave, median, percentile, report } from '../report.ts';
import { startHookline } from '../targets.ts';
import { batchOf, filler, measureThroughput, newEvent, post, publishSteadily, repeat, startSink } from '../traffic.ts';
import { peakMegabytes } from '../usage.ts';

async function withHistory(servers, deliveries, daysAgo) {
  const target = await startHookline(servers);
  for (const workspace of target.workspaces)
    await addHistory(target, workspace, deliveries / target.workspaces.length, { delivered: true, daysAgo });
  await vacuumAndCheckpoint(target);
  return target;
}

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
  const [small, large] = [await withHistory(servers, 200_000, 1), await withHistory(servers, 2_000_000, 1)];
  const tasks = { small: () => measureThroughput(small, 10_000), large: () => measureThroughput(large, 10_000) };
  await interleave(1, tasks);
  const rates = await interleave(rounds, tasks);
  report('throughput with 200,000 finished deliveries', median(rates.small), '/s');
  report('throughput with 2,000,000, against that', median(rates.large) / median(rates.small), '×', { atLeast: 0.85 });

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

export async function purge(servers) {
  const target = await withHistory(servers, 1_000_000, 6);
  await target.system.run('janitor');
  await measureThroughput(target, 5000);
  const usual = percentile(await publishSteadily(target, 200, (seconds) => seconds < 60), 0.99);

  const policy = { delivery_retention_seconds: 86_400, event_retention_seconds: 86_400 };
  for (const { id } of target.workspaces) await ok(target.system.admin.patch(`/workspaces/${id}`, { policy }));
  const purged = async () =>
    Number((await target.system.sql('SELECT sum(purged_sequence) FROM workspace_counters'))[0].sum);
  await until(async () => (await purged()) > 0);
  let done = false;
  const publishing = publishSteadily(target, 200, () => !done);
  await until(async () => (await purged()) === 1_000_000, 1_800_000).finally(() => (done = true));
  const answers = await publishing;
  report('two janitors purge a million deliveries, with their events, in', answers.length / 200, 's');
  report('publish p99 at 200 events a second, as usual', usual, 'ms');
  report('publish p99 meanwhile, against that', percentile(answers, 0.99) / usual, '×', { atMost: 2 });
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
