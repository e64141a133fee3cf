import { readFileSync } from 'node:fs';
import { createDuties } from '@hookline/janitor';
import { Redis } from 'ioredis';
import { jest } from '@jest/globals';
import { onCleanUp } from '../support/clean-up.ts';
import { startClockedSystem } from '../support/clocked-system.ts';

test('a shard whose rebuilding was cut short is rebuilt, though it misses the round after that', async () => {
  const system = await startClockedSystem();
  const { queue } = system.context;
  await system.sql('UPDATE requeue_state SET shards = 2');
  await system.chores('requeue');
  const redis = new Redis(system.env.REDIS_URL);
  onCleanUp(() => redis.disconnect());
  const key = `${queue.shards[0].names.prefix}epoch`;

  await redis.del(key);
  await createDuties().requeue.chore(system.context).next();

  // Redis refuses to swap a list, so the shard counts as away.
  const leftBehind = await redis.getdel(key);
  await redis.lpush(key, 'away');
  await system.chores('requeue');
  await redis.set(key, leftBehind);

  const rebuilding = jest.spyOn(queue, 'offerBacklogs');
  await system.chores('requeue');
  expect(rebuilding).toHaveBeenCalledTimes(1);
});

test("the upgrade has the janitor delete an earlier release's keys", async () => {
  const system = await startClockedSystem();
  const redis = new Redis(system.env.REDIS_URL);
  onCleanUp(() => redis.disconnect());
  const old = ['hookline:epoch', 'hookline:gate:kib', 'bull:deliveries:dlv_1', 'hookline:shards:16:{1}:epoch'];
  for (const key of old) await redis.set(key, '1');
  await system.chores('requeue');
  await system.sql(readFileSync('prisma/migrations/20270102114000_rebuild_redis/migration.sql', 'utf8'));
  await system.sql('UPDATE requeue_state SET shards_changed_at = $1 WHERE shards_changed_at IS NOT NULL', [
    system.clock.now(),
  ]);
  system.clock.advance(16);
  await system.chores('requeue');
  expect(await redis.exists(old)).toBe(0);
});
