import { splitRedisUrls } from '@hookline/runtime';
import { Command } from 'ioredis';
import { nameShards, shardIndexOf } from '../src/layout.ts';
import { openQueue } from './harness.ts';

test('names and shards keep the values that running installations have', () => {
  expect(nameShards('', 1)).toEqual([
    { queue: 'deliveries', prefix: 'hookline:queues:1:{1}:', bullPrefix: 'hookline:queues:1:{1}:bull' },
  ]);
  expect(nameShards('p:', 3).map(({ prefix }) => prefix)).toEqual([
    'p:hookline:queues:3:{3}:',
    'p:hookline:queues:3:{12}:',
    'p:hookline:queues:3:{0}:',
  ]);
  expect(['ep_a', 'ep_b', 'ep_01JQ8Z'].map((id) => shardIndexOf(id, 16))).toEqual([10, 14, 11]);
});

test.each([3, 5, 16, 256])('%i shards spread evenly over three nodes', (count) => {
  const counts = [0, 0, 0];
  for (const { prefix } of nameShards('', count))
    counts[Math.floor((new Command('get', [prefix]).getSlot() * 3) / 16_384)]++;
  expect(Math.max(...counts) - Math.min(...counts)).toBeLessThanOrEqual(1);
});

test('ids that differ only at their end spread evenly over the shards', () => {
  const counts = Array(16).fill(0);
  for (let n = 0; n < 16_000; n++) counts[shardIndexOf(`ep_01JQ8Z${n.toString(32)}`, 16)]++;
  expect(Math.max(...counts)).toBeLessThan(1100);
});

const OLD_JOBS = ['bull:deliveries:dlv_1', 'bull:deliveries:delayed'];
const OTHERS = ['bull:mail:1', 'other:hookline:gate:kib', 'hookline:queues:1:{1}:ours'];

test.each([
  [
    'earlier releases and other numbers of shards',
    ['hookline:epoch', 'hookline:gate:kib', 'hookline:shards:1:{1}:a'],
    [],
  ],
  ["other numbers of shards, but not another program's queue of our old name", [], OLD_JOBS],
])('the keys that are deleted are those of %s', async (_name, old, kept) => {
  const { queue, redis } = await openQueue();
  for (const key of [...old, ...OLD_JOBS, ...OTHERS, 'hookline:queues:16:{1}:a']) await redis.set(key, '');
  for await (const count of queue.deleteLeftOvers()) expect(count).toBeGreaterThan(0);
  expect(new Set((await redis.keys('*')).filter((key) => !key.endsWith(':meta')))).toEqual(
    new Set([...OTHERS, ...kept]),
  );
});

test.each([
  ['redis://:a,b@h:1/2', ['redis://:a,b@h:1/2']],
  ['rediss://u:p@h:1, i:2,/0', ['rediss://u:p@h:1/0', 'rediss://u:p@i:2/0']],
  ['redis://:p@h:1 , redis://[::1]:2', ['redis://:p@h:1', 'redis://[::1]:2']],
])('%s is a list of nodes', (text, urls) => {
  expect(splitRedisUrls(text)).toEqual(urls);
});
