// What an uninvolved workspace notices of another's load, with default settings and one of each process.
import { once } from 'node:events';
import { resolve } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { makeAuthority } from '../test/support/authority.ts';
import { ok } from '../test/support/caller.ts';
import { onCleanUp } from '../test/support/clean-up.ts';
import { until } from '../test/support/until.ts';
import { median, percentile, report } from './report.ts';
import { startHookline } from './targets.ts';
import { measureThroughput, newEvent, post, startSink } from './traffic.ts';
import { peakMegabytes } from './usage.ts';

const READ_EVERY_MS = 500;
const LAST_ARRIVAL_MS = 30_000;

/**
 * A warm Hookline with a `bystander`, which will publish `perSecond` to a receiver that answers after `delayMs`.
 * `fields` is JSON for its events' data. With `handshakes`, each of its deliveries needs one.
 * The other options are those of `startHookline`. Add the offenders with `addWorkspace`.
 */
export async function startWithBystander(
  servers,
  { perSecond = 20, delayMs = 0, fields = undefined, handshakes = false, ...options } = {},
) {
  const target = await startHookline(servers, options);
  target.system.check = undefined;
  await measureThroughput(target, 2000);
  const own = handshakes ? makeAuthority('bystander') : undefined;
  const sink = await startSink({ delayMs, tls: own && { cert: own.cert, key: own.key } });
  if (own) sink.answer = (response) => response.writeHead(200, { connection: 'close' }).end();
  const workspace = await target.addWorkspace([sink.url], own ? { tls: { ca: own.cert } } : {});
  const bystander = { ...workspace, sink, perSecond, fields };
  await actAsBystander(target, bystander, (seconds) => seconds < 2);
  return Object.assign(target, { bystander });
}

/** Publishes by the clock, and reads now and then. An event that does not arrive has an endless latency. */
async function actAsBystander(target, bystander, goesOn) {
  const { key, sink, perSecond, fields, endpoints } = bystander;
  const paths = ['/events?order=desc&limit=20', `${endpoints[0].path}/deliveries?limit=20`];
  const errors = [];
  const requests = [];
  const reads = [];
  const track = (request, onSuccess) => requests.push(request.then(onSuccess, (error) => errors.push(error.message)));
  const start = performance.now();
  let [accepted, readCount] = [0, 0];
  for (let n = 0; goesOn(n / perSecond); n++) {
    await pause(start + (n * 1000) / perSecond - performance.now());
    track(post(target, key, '/events', newEvent(fields)), () => accepted++);
    const now = performance.now();
    if (now - start > readCount * READ_EVERY_MS)
      track(ok(bystander.get(paths[readCount++ % paths.length])), () => reads.push(performance.now() - now));
  }
  await Promise.all(requests);
  const giveUpAt = performance.now() + LAST_ARRIVAL_MS;
  await until(() => sink.latencies.length >= accepted || performance.now() > giveUpAt);
  const missing = Array(Math.max(accepted - sink.latencies.length, 0)).fill(Infinity);
  return { errors, reads, arrivals: [...sink.latencies.splice(0), ...missing] };
}

/** Gives the function that stops the loads, and gives the result of each once its last request has ended. */
async function startLoads(url, loads) {
  const workerData = { url, loads: loads.map(({ workspace, ...load }) => ({ key: workspace?.key, ...load })) };
  const thread = new Worker(resolve('bench/offender.js'), { workerData });
  onCleanUp(() => thread.terminate());
  await once(thread, 'message');
  return async () => {
    thread.postMessage('stop', []);
    return (await once(thread, 'message'))[0];
  };
}

async function countEvents({ system }, loads) {
  const ids = loads.filter(({ events }) => events).map(({ workspace }) => workspace.id);
  const [{ count }] = await system.sql(
    'SELECT count(*) FROM events WHERE workspace_key = ANY(ARRAY(SELECT key FROM workspaces WHERE id = ANY($1)))',
    [ids],
  );
  return Number(count);
}

/**
 * Reports what the bystander gets during `loads`, for `seconds` and until `meanwhile()` has ended. A load repeats
 * one request, and has these fields:
 *
 * - `workspace` (or a `key`), `path`, and perhaps `method`, `headers` and `body`. A path is as `createCaller` takes it.
 * - `connections`, 1 by default, and `times`, if the request is to be sent only so often.
 * - `chunkBytes`, to send the body in chunks of that size.
 * - `readsAnswer: false`, for a client that leaves its answers unread.
 * - `events`, the number that one request publishes. All that were accepted must then be stored.
 *
 * Gives each load's `statuses` and how many of its requests `succeeded`.
 */
export async function reportBystander(target, loads = [], { seconds = 10, meanwhile = async () => {} } = {}) {
  const storedBefore = await countEvents(target, loads);
  const stop = await startLoads(target.url, loads);
  let busy = true;
  const [{ errors, reads, arrivals }] = await Promise.all([
    actAsBystander(target, target.bystander, (elapsed) => busy || elapsed < seconds),
    meanwhile().finally(() => (busy = false)),
  ]);
  const results = await stop();

  report("the bystander's errors", errors.length, '', { atMost: 0 });
  for (const message of new Set(errors.slice(0, 3))) console.log(`    ${message}`);
  report('its time from publish to arrival, p50', median(arrivals) ?? Infinity, 'ms');
  report('its time from publish to arrival, p99', percentile(arrivals, 0.99) ?? Infinity, 'ms', { atMost: 500 });
  report('its slowest read', percentile(reads, 1) ?? Infinity, 'ms');
  for (const name of ['api', 'worker'])
    report(`peak memory of the ${name}`, peakMegabytes(target.pids[name]), 'MB', { atMost: 600 });
  if (loads.length === 0) return results;

  const sum = (count) => results.reduce((total, result, n) => total + count(result, loads[n]), 0);
  for (const status of new Set(results.flatMap(({ statuses }) => Object.keys(statuses)))) {
    const count = sum(({ statuses }) => statuses[status] ?? 0);
    report(`the offender's requests that got ${status}`, count, '');
  }
  const unguided = sum(({ withoutRetryAfter }) => withoutRetryAfter);
  report('its 429s and 503s without Retry-After', unguided, '', { atMost: 0 });
  const accepted = sum(({ succeeded }, { events = 0 }) => succeeded * events);
  const stored = (await countEvents(target, loads)) - storedBefore;
  if (accepted > 0)
    report(`of its ${accepted} accepted events, not stored`, Math.max(accepted - stored, 0), '', { atMost: 0 });
  return results;
}
