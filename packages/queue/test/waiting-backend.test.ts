import { createRedisBackendFactory, Worker } from 'bullmq';
import { onCleanUp } from '../../../test/support/clean-up.ts';
import { WaitingBackend } from '../src/waiting-backend.ts';
import { openQueue } from './harness.ts';

async function openWaiter() {
  const { redis } = await openQueue();
  const connection = redis.duplicate({ maxRetriesPerRequest: null });
  const worker = new Worker('idle', null, { connection }, createRedisBackendFactory({ Backend: WaitingBackend }));
  onCleanUp(() => worker.close().then(() => connection.disconnect()));
  await worker.waitUntilReady();
  const waiters = async () => (await redis.client('LIST')).match(/^id=\d+(?= .* name=bull:)/gm).sort();
  return { redis, backend: worker.backend, marker: worker.toKey('marker'), waiters };
}

test('a wait ends with the marker, or with nothing when its time is up', async () => {
  const { redis, backend, marker } = await openWaiter();
  await redis.zadd(marker, 1798615212700, '1');
  expect(await backend.waitForJob(5)).toEqual({ member: '1', score: 1798615212700 });
  expect(await backend.waitForJob(0.01)).toBeNull();
});

test('a wait that overruns ends, leaves its connection open, and is taken up by the next', async () => {
  const { redis, backend, marker, waiters } = await openWaiter();
  const before = await waiters();
  await redis.zadd(marker, 0, '0');
  await redis.client('PAUSE', 60_000, 'WRITE');
  expect(await backend.waitForJob(1)).toBeNull();

  const next = backend.waitForJob(5);
  await redis.client('UNPAUSE');
  expect(await next).toEqual({ member: '0', score: 0 });
  expect(await waiters()).toEqual(before);
});

test('a marker that an overrun wait pops before the next one starts is not lost', async () => {
  const { redis, backend, marker } = await openWaiter();
  await redis.zadd(marker, 0, '0');
  await redis.client('PAUSE', 60_000, 'WRITE');
  expect(await backend.waitForJob(1)).toBeNull();
  await redis.client('UNPAUSE');
  await (await backend.blockingClient).ping();
  expect(await backend.waitForJob(1)).toEqual({ member: '0', score: 0 });
});
