import { createLogger, parseSettings } from '@hookline/runtime';
import { Redis } from 'ioredis';
import { onCleanUp } from '../../../test/support/clean-up.ts';
import { startRedis } from '../../../test/support/servers.ts';
import { DeliveryQueue } from '../src/delivery-queue.ts';
import { dataOf, entryOf } from '../src/jobs.ts';
import { redisSetupOf } from '../src/setup.ts';

let server;

export const gateKey = (name) => `hookline:queues:1:{1}:gate:${name}`;

/** A queue on an emptied Redis, which the tests of one file share, and a plain connection to it. */
export async function openQueue(settings = {}) {
  server ??= await startRedis();
  const redis = new Redis(server.url);
  onCleanUp(() => redis.disconnect());
  await redis.config('SET', 'maxmemory', 0);
  await redis.flushall();
  const queue = new DeliveryQueue(
    redisSetupOf(parseSettings({ REDIS_URL: server.url, ...settings })),
    createLogger('silent'),
  );
  onCleanUp(() => queue.close());
  await queue.connected();
  return { queue, redis, bull: queue.shards[0].bull };
}

/** The gate with no worker process: the test plays the workers, one step at a time. */
export async function openGate() {
  const { queue, redis, bull } = await openQueue();
  const [{ gate }] = queue.shards;
  const jobs = new Map();
  const taken = new Set();
  let tokens = 0;

  /** Gives the slot, or nothing if it is refused. */
  async function acquire(job) {
    const slot = `${job.entry} test.${tokens++}`;
    return (await gate.send({ acquire: slot })).granted ? slot : undefined;
  }

  /** The jobs that were handed to the workers since the last call, in the order in which workers would get them. */
  async function handedOut() {
    const ids = (await bull.getRanges(['waiting'], 0, -1, true)).filter((id) => !taken.has(id));
    for (const id of ids) taken.add(id);
    return ids.map((id) => jobs.get(id));
  }

  return {
    queue,
    redis,
    bull,
    gate,
    acquire,
    handedOut,
    handedOutIds: async () => (await handedOut()).map(({ id }) => id),
    /** Acquires the slots of the jobs that are handed out, until that leads to no further ones. */
    async start() {
      const slots = [];
      for (let jobs; (jobs = await handedOut()).length > 0;) slots.push(...(await Promise.all(jobs.map(acquire))));
      return slots;
    },
    release: (slot) => gate.send({ release: slot }),
    heartbeat: (concurrency = 1000, worker = 'worker') => gate.send({ heartbeat: `${worker} ${concurrency}` }),
    /** Gives an endpoint its limits and due jobs, whose ids are the endpoint's and a number: a0, a1 and so on. */
    async add(
      endpointId,
      count,
      { maxConcurrency = 1000, rateLimitPerSecond = null, speed = undefined, ...fields } = {},
    ) {
      await queue.setLimits({ id: endpointId, maxConcurrency, rateLimitPerSecond });
      if (speed) await gate.send({ speed: [endpointId, speed] });
      const common = {
        endpointId,
        dataBytes: 2,
        workspaceId: endpointId,
        eventId: 'evt',
        eventType: 'a.b',
        held: false,
      };
      const made = Array.from({ length: count }, (_, n) => {
        const job = { ...common, id: endpointId + n, nextAttemptAt: new Date(n), ...fields };
        return { ...job, entry: entryOf(job.id, dataOf(job)) };
      });
      for (const job of made) jobs.set(job.id, job);
      await queue.offer(made, new Date());
      return made;
    },
    /** Redis's clock cannot be moved, so this moves back the times at which things expire. */
    async elapse(ms) {
      const keys = ['reserved', 'acquired', 'workers', 'timers', 'refills'].map(gateKey);
      for (const key of [
        ...keys,
        ...(await redis.keys(gateKey('starts:*'))),
        ...(await redis.keys(gateKey('waiting:*'))),
      ])
        for (const member of await redis.zrange(key, 0, -1)) await redis.zincrby(key, -ms, member);
      for (const id of await bull.getRanges(['delayed'], 0, -1))
        await redis.zincrby(bull.toKey('delayed'), -ms * 4096, id);
      for (const key of await redis.keys(gateKey('endpoint:*')))
        for (const field of ['lastSlotAt', 'judgedAt']) await redis.hincrby(key, field, -ms);
    },
  };
}
