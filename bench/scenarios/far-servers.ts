// Postgres and Redis in another zone, a round trip of some milliseconds away.
import { once } from 'node:events';
import { resolve } from 'node:path';
import { Worker } from 'node:worker_threads';
import { Redis } from 'ioredis';
import { onCleanUp } from '../../test/support/clean-up.ts';
import { compare } from '../compare.ts';
import { median, report } from '../report.ts';
import { startHookline } from '../targets.ts';
import { batchOf, post, repeat } from '../traffic.ts';

const IN_ORDER = 500;

async function through(serverUrl, delayMs) {
  const url = new URL(serverUrl);
  const thread = new Worker(resolve('bench/slow-link.js'), { workerData: { port: Number(url.port), delayMs } });
  onCleanUp(() => thread.terminate());
  url.port = (await once(thread, 'message'))[0];
  return url.href;
}

function startBehindLinks(servers, delayMs) {
  async function newUrls() {
    const { DATABASE_URL, REDIS_URL } = await servers.newUrls();
    return { DATABASE_URL: await through(DATABASE_URL, delayMs), REDIS_URL: await through(REDIS_URL, delayMs) };
  }
  return startHookline({ ...servers, newUrls });
}

/** The near one goes through links too, with no delay, since they take their part of the machine. */
export async function farServers(servers, rounds) {
  const [near, far] = [await startBehindLinks(servers, 0), await startBehindLinks(servers, 1)];
  const [redis, pings] = [new Redis(far.system.env.REDIS_URL), []];
  await repeat(200, 1, async () => {
    const start = performance.now();
    await redis.ping();
    pings.push(performance.now() - start);
  });
  redis.disconnect();
  report('the round trip', median(pings), 'ms');
  const { rate } = await compare(servers, { near, far }, rounds);
  report('far against near', rate.far / rate.near, '×', { atLeast: 0.85 });

  const { key } = await far.addWorkspace([far.sink.url], { ordered: true });
  const start = performance.now();
  await post(far, key, '/events/batch', batchOf(IN_ORDER));
  await far.sink.take(IN_ORDER);
  report('deliveries of one ordering key', (IN_ORDER * 1000) / (far.sink.lastAt - start), '/s', { atLeast: 90 });
}
