import type { Redis } from 'ioredis';

/**
 * The commands that Hookline, BullMQ's scripts and Bull Board run, by the fewest arguments that Redis takes for them.
 * The manual's ACL is this list, and a test runs Hookline with nothing more.
 */
const COMMANDS_BY_ARGUMENTS = [
  'info time',
  'del exists get hgetall incr llen persist pttl rpop scan scard smembers unlink zcard zpopmin',
  'bzpopmin eval evalsha expire hdel hexists hget hmget lindex lpush pexpire rpoplpush rpush sadd set srem zrem zscore',
  'hincrby hmset hset hsetnx lrange lrem xtrim zadd zcount zrange zrangebyscore zremrangebyscore zrevrange zrevrangebyscore',
  'xadd',
].map((names) => names.split(' '));

export const REQUIRED_COMMANDS = [...COMMANDS_BY_ARGUMENTS.flat(), 'multi', 'discard'].toSorted();

/**
 * Gives the ACL rules that the connection's user lacks, for keys such as `key`. Redis checks a command's rights when it is
 * queued in a transaction, so each is queued and all are discarded: nothing is run.
 */
export async function findMissingRights(redis: Redis, key: string, keyRule: string): Promise<string[]> {
  const ruleFor = (name: string, count: number): Promise<string[]> =>
    redis.call(name, ...Array<string>(count).fill(key)).then(
      () => [],
      ({ message }: Error) => {
        if (/permissions to access/.test(message)) return [keyRule];
        return /^NOPERM|unknown command/.test(message) ? [`+${name}`] : [];
      },
    );
  if ((await ruleFor('multi', 0)).length > 0) return ['+multi'];
  const rules = COMMANDS_BY_ARGUMENTS.flatMap((names, count) => names.map((name) => ruleFor(name, count)));
  return [...new Set((await Promise.all([...rules, ruleFor('discard', 0)])).flat())];
}
