import { lookup } from 'node:dns/promises';
import { withDatabase } from '@hookline/core';
import { readRequeueState } from '@hookline/db/reads';
import { DeliveryQueue, examineRedis, redisSetupOf, type RedisReport } from '@hookline/queue';
import { createLogger, errorMessage, SetupError, type Settings } from '@hookline/runtime';
import { countOf } from '../terminal/print.ts';
import { check, skipped, type Finding, type CheckResult } from './finding.ts';

async function examine(queue: DeliveryQueue): Promise<RedisReport> {
  const { urls, urlSetting } = queue.setup;
  try {
    const report = await examineRedis(queue);
    if (await queue.takesWrites()) return report;
  } catch (error) {
    if (error instanceof SetupError) throw error;
    const hosts = urls.map(({ host }) => host).join(', ');
    throw new Error(`Cannot use ${hosts} (${errorMessage(error)}). Check ${urlSetting}.`, { cause: error });
  }
  throw new Error('Redis is full, so deliveries wait in Postgres. Give it more memory.');
}

/** The other servers of a list do their work, so such a name shows nowhere else. */
async function findUnknownNames({ setup }: DeliveryQueue): Promise<string[]> {
  const names = setup.urls.map(({ hostname }) => hostname).filter((name) => !name.startsWith('['));
  const lookups = await Promise.allSettled(names.map((name) => lookup(name)));
  return names.filter((_name, index) => lookups[index]?.status === 'rejected');
}

function eviction(policy: string | undefined): CheckResult {
  if (policy === 'noeviction') return ['ok', 'The policy is noeviction.'];
  if (!policy) return ['warn', 'Redis does not say. Make sure that maxmemory-policy is noeviction.'];
  return ['fail', `Redis evicts keys (${policy}), which delays deliveries. Set maxmemory-policy to noeviction.`];
}

async function workers(queue: DeliveryQueue): Promise<CheckResult> {
  const count = await queue.countWorkers();
  if (count > 0) return ['ok', `${countOf(count, 'worker is', 'workers are')} running.`];
  return ['fail', 'None is running, so nothing is delivered. Run `hookline worker`.'];
}

export async function checkRedis(settings: Settings): Promise<Finding[]> {
  let queue: DeliveryQueue | undefined;
  let policy: string | undefined;
  const reached = await check('Redis', async () => {
    queue = new DeliveryQueue(redisSetupOf(settings), createLogger('silent'));
    // A fault of Postgres has a finding of its own.
    const state = await withDatabase(settings, readRequeueState).catch(() => undefined);
    if (state) queue.useShardCount(state.shards);
    const [{ address, evictionPolicy }, unknown] = await Promise.all([examine(queue), findUnknownNames(queue)]);
    policy = evictionPolicy;
    if (unknown.length === 0) return ['ok', `Answers at ${address}, and runs the script that schedules deliveries.`];
    return ['warn', `Answers at ${address}, but ${unknown.join(', ')} in ${queue.setup.urlSetting} does not resolve.`];
  });
  const others =
    reached.status === 'fail'
      ? [skipped('eviction', reached), skipped('workers', reached)]
      : [
          await check('eviction', () => eviction(policy)),
          await check('workers', () => workers(queue as DeliveryQueue)),
        ];
  await queue?.close();
  return [reached, ...others];
}
