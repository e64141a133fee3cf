// What a bystander gets while another workspace is sending. Each export is a scenario of `npm run bench`.
import { setTimeout as pause } from 'node:timers/promises';
import { Redis } from 'ioredis';
import { ok } from '../../test/support/caller.ts';
import { onCleanUp } from '../../test/support/clean-up.ts';
import { until } from '../../test/support/until.ts';
import { reportBystander, startWithBystander } from '../bystander.ts';
import { report } from '../report.ts';
import { batchOf, filler, newEvent, post, repeat, startSink } from '../traffic.ts';

const BACKLOG = Number(process.env.HOOKLINE_BENCH_BACKLOG ?? 1_000_000);

/** Workspaces of 20 endpoints each, which never answer. */
async function addHanging(target, endpoints) {
  const sink = await startSink({ delayMs: Infinity });
  const workspaces = [];
  for (let first = 0; first < endpoints; first += 20)
    workspaces.push(await target.addWorkspace(Array.from({ length: 20 }, (_, n) => `${sink.url}/${first + n}`)));
  return { sink, workspaces };
}

async function reportHanging(target, endpoints, publish) {
  const { sink, workspaces } = await addHanging(target, endpoints);
  const meanwhile = () => repeat(workspaces.length, 2, (n) => publish(workspaces[n].key));
  await reportBystander(target, [], { seconds: 40, meanwhile });
  report('hanging endpoints that got attempts', sink.paths.size, '', { atLeast: endpoints });
}

export async function thousandHanging(servers) {
  const target = await startWithBystander(servers, { perSecond: 50, delayMs: 200 });
  await reportHanging(target, 1000, (key) => post(target, key, '/events/batch', batchOf(40)));
}

export async function largeHanging(servers) {
  const target = await startWithBystander(servers);
  const fields = JSON.stringify(filler(2 ** 20 - 100));
  await reportHanging(target, 80, (key) => repeat(10, 1, () => post(target, key, '/events', newEvent(fields))));
}

const countPending = async ({ system }) =>
  Number((await system.sql(`SELECT count(*) FROM owed WHERE state = 'pending'`))[0].count);

/** The receiver asks for all of them to come back at one moment. */
export async function retriesTogether(servers) {
  const [target, sink] = [await startWithBystander(servers), await startSink()];
  const offender = await target.addWorkspace(Array(10).fill(sink.url), {}, { retry_schedule: [1] });
  const dueAt = Date.now() + 45_000;
  sink.answer = (response) => response.writeHead(503, { 'retry-after': (dueAt - Date.now()) / 1000 }).end();
  await repeat(6, 1, () => post(target, offender.key, '/events/batch', batchOf(500)));
  await sink.take(30_000);
  sink.answer = undefined;
  await pause(dueAt - Date.now() - 1000);
  await reportBystander(target, [], { meanwhile: () => sink.take(30_000) });
}

async function drainThroughSmallRedis(servers, ordered) {
  const target = await startWithBystander(servers, { redis: { maxmemory: '32mb' } });
  const redis = new Redis(target.system.env.REDIS_URL);
  onCleanUp(() => redis.disconnect());
  const sink = await startSink();
  sink.answer = (response) => response.destroy();
  const policy = { retry_schedule: Array(20).fill(60) };
  const { key, endpoints, ...offender } = await target.addWorkspace([sink.url], { ordered }, policy);
  // An event's `sent` is its position, so that the sink can tell the order. Each of the 100 keys has every 100th.
  const event = (n) => `{"type":"a.b","ordering_key":"${n % 100}","data":{"sent":${n}}}`;
  const batch = (first) => `{"events":[${Array.from({ length: 1000 }, (_, n) => event(first + n)).join()}]}`;
  console.log('  while the backlog grows');
  await reportBystander(target, [], {
    meanwhile: () => repeat(BACKLOG / 1000, 1, (n) => post(target, key, '/events/batch', batch(n * 1000))),
  });

  const [arrived, latest] = [new Set(), Array(100).fill(-1)];
  let outOfOrder = 0;
  sink.answer = (response, n) => {
    if (n < latest[n % 100]) outOfOrder++;
    arrived.add((latest[n % 100] = n));
    response.end();
  };
  console.log('  while it drains');
  const start = performance.now();
  await reportBystander(target, [], { meanwhile: () => until(() => arrived.size === BACKLOG, 3_600_000) });
  report(`all ${BACKLOG} arrive in`, (performance.now() - start) / 1000, 's');
  if (ordered) report('out of order', outOfOrder, '', { atMost: 0 });
  await until(async () => (await countPending(target)) === 0);
  report('failed', (await ok(offender.get(`${endpoints[0].path}/deliveries?status=failed`))).data.length, '', {
    atMost: 0,
  });
  report("Redis's peak memory", Number(/used_memory_peak:(\d+)/.exec(await redis.info('memory'))[1]) / 2 ** 20, 'MB', {
    atMost: 32,
  });
}

export const smallRedis = (servers) => drainThroughSmallRedis(servers, false);
export const smallRedisOrdered = (servers) => drainThroughSmallRedis(servers, true);

/** Eight workspaces, each with 20 endpoints that answer at once. */
const manyEventsOf = (data, fields) => async (servers) => {
  const target = await startWithBystander(servers);
  const [{ url }, body] = [await startSink(), batchOf(15, data)];
  const loads = [];
  await repeat(8, 1, async () => {
    const workspace = await target.addWorkspace(Array(20).fill(url), fields, { endpoint_templates: true });
    loads.push({ workspace, path: '/events/batch', body, events: 15 });
  });
  await reportBystander(target, loads);
};

export const middlingEvents = manyEventsOf(JSON.stringify(filler(65_000)));
/** The largest that a worker reads before their delivery has a slot. */
export const largestSmallEvents = manyEventsOf(JSON.stringify(filler(16_000)));
export const templatesOnLargeArrays = manyEventsOf(`[${'1,'.repeat(500_000)}1]`, {
  template: { sent: 0, first: '{{data.fields.0}}' },
});

/** The operator offers a format whose body is a form, and eight workspaces publish objects of 200,000 members. */
export async function formsOfDenseObjects(servers) {
  const target = await startWithBystander(servers);
  const form = { body: '{{data}}', content_type: 'form', signed: '{{body}}', headers: { 'X-Mac': '{{signature}}' } };
  await ok(target.system.admin.put('/formats/form', form));
  const [{ url }, body, loads] = [await startSink(), `{"type":"a.b","data":{${'"":1,'.repeat(200_000)}"":1}}`, []];
  await repeat(8, 1, async () => {
    const workspace = await target.addWorkspace(Array(20).fill(url), { format: 'form' }, { formats: ['form'] });
    loads.push({ workspace, path: '/events', body, events: 1, times: 5 });
  });
  await reportBystander(target, loads, { seconds: 15 });
}
