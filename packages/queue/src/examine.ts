// Tells a Redis that is set up wrongly from one that is down. The first stops a process at start-up, because waiting
// will not help. The second does not, because events are accepted without Redis.
import { errorMessage, SetupError } from '@hookline/runtime';
import { Redis, ReplyError, type RedisOptions } from 'ioredis';
import { addressesOf, infoField, nodeOptionsOf } from './connection.ts';
import type { DeliveryQueue } from './delivery-queue.ts';
import { findMissingRights } from './rights.ts';
import { CERTIFICATE_SETTINGS, type RedisSetup } from './setup.ts';

export interface RedisReport {
  /** The data node that answered. */
  address: string;
  /** From INFO, which hosted servers allow where they refuse CONFIG. */
  evictionPolicy: string | undefined;
}

type Address = { host: string; port: number };
type Server = Pick<RedisOptions, 'host' | 'port' | 'tls' | 'username' | 'password' | 'db'> & { url?: string };

const PROBE = {
  lazyConnect: true,
  retryStrategy: null,
  enableReadyCheck: false,
  connectTimeout: 2000,
  commandTimeout: 2000,
  disconnectTimeout: 100,
} as const;
const TLS_FAULT = /^(ERR_TLS_|ERR_SSL_|CERT_|UNABLE_TO_|SELF_SIGNED_|DEPTH_ZERO_)/;
const CERTIFICATE_REFUSED = /^ERR_SSL_.*ALERT_(.*CERTIFICATE|UNKNOWN_CA|HANDSHAKE_FAILURE)/;
/** What a Redis answers while it loads, is full, or fails over. Redis 6.2 wraps a script's error in other text. */
const PASSING =
  /\b(LOADING|OOM|BUSY|MISCONF|READONLY|MASTERDOWN|NOREPLICAS|CLUSTERDOWN|TRYAGAIN|max number of clients)\b/;

/** Runs `work` on a connection of its own. A fault of the handshake is thrown as it is. */
async function probe<Result>(server: Server, work: (redis: Redis) => Promise<Result>): Promise<Result> {
  const { url, ...options } = { ...server, ...PROBE };
  const redis = url ? new Redis(url, options) : new Redis(options);
  let cause: unknown;
  redis.on('error', (error) => (cause ??= error));
  try {
    await redis.connect().catch((error: unknown) => (cause ??= error));
    if (cause) throw cause;
    return await work(redis);
  } finally {
    redis.disconnect();
  }
}

function checkMode(info: string, expected: RedisSetup['mode'], { urlSetting }: RedisSetup): void {
  const mode = infoField(info, '(?:redis|server)_mode') ?? expected;
  if (mode !== expected)
    throw new SetupError(`The Redis at ${urlSetting} runs in ${mode} mode, so set HOOKLINE_REDIS_MODE=${mode}.`);
}

/** Gives a `SetupError` for a fault that waiting will not mend, and the error itself otherwise. */
function explain(error: unknown, { urlSetting }: RedisSetup, login: string): unknown {
  const message = errorMessage(error).replaceAll(/\s+/g, ' ');
  const { code = '', command } = error as { code?: string; command?: { name: string } };
  const stop = (what: string, fix: string): SetupError => new SetupError(`${what} (${message}), so ${fix}.`);
  if (error instanceof SetupError) return error;
  if (/^(WRONGPASS|NOAUTH)/.test(message))
    return stop('Redis refuses the password', `check ${login}, and HOOKLINE_REDIS_MODE`);
  if (message.startsWith('NOPERM')) return stop('The Redis user lacks a right', `give it +${command?.name}`);
  if (command?.name === 'select')
    return stop(`Redis refuses the database number in ${urlSetting}`, 'remove it, and check HOOKLINE_REDIS_MODE');
  if (CERTIFICATE_REFUSED.test(code))
    return stop('Redis wants a client certificate that it trusts', `check ${CERTIFICATE_SETTINGS}`);
  if (TLS_FAULT.test(code))
    return stop('TLS to Redis failed', `check the scheme and host in ${urlSetting}, and NODE_EXTRA_CA_CERTS`);
  return error;
}

function findMaster(setup: RedisSetup, sentinel: Address): Promise<Address> {
  const { sentinelName: name, sentinelUsername: username, sentinelPassword: password } = setup;
  return probe({ ...sentinel, tls: nodeOptionsOf(setup).tls, username, password }, async (redis) => {
    // INFO only tells a sentinel from a data node, so a sentinel may refuse it.
    checkMode(await redis.info().catch(() => ''), 'sentinel', setup);
    const address = (await redis.call('sentinel', 'get-master-addr-by-name', name)) as string[] | null;
    if (!address) throw new SetupError(`The sentinels know no master "${name}", so set HOOKLINE_REDIS_SENTINEL_NAME.`);
    // ioredis asks this too, and passes over a sentinel that refuses.
    await redis.call('sentinel', 'sentinels', name);
    return { host: String(address[0]), port: Number(address[1]) };
  }).catch((error: unknown) => {
    throw explain(error, setup, 'HOOKLINE_REDIS_SENTINEL_USERNAME and HOOKLINE_REDIS_SENTINEL_PASSWORD');
  });
}

async function examineAt(setup: RedisSetup, address: Address): Promise<RedisReport> {
  const { mode, urls, urlSetting, prefix } = setup;
  const node = mode === 'sentinel' ? await findMaster(setup, address) : address;
  const server = { ...nodeOptionsOf(setup), ...(mode === 'standalone' ? { url: urls[0].href } : node) };
  return probe(server, async (redis) => {
    const info = await redis.info();
    checkMode(info, mode === 'cluster' ? 'cluster' : 'standalone', setup);
    const missing = await findMissingRights(redis, `${prefix}hookline:queues:`, `~${prefix}hookline:*`);
    if (missing.length > 0)
      throw new SetupError(`The Redis user of ${urlSetting} lacks rights, so give it ${missing.join(' ')}.`);
    if (mode === 'cluster') for (const subcommand of ['slots', 'info']) await redis.call('cluster', subcommand);
    return { address: `${node.host}:${node.port}`, evictionPolicy: infoField(info, 'maxmemory_policy') };
  }).catch((error: unknown) => {
    throw explain(error, setup, `the user and password in ${urlSetting}`);
  });
}

/** An empty request has the gate do only what is due anyway. */
async function runGate(queue: DeliveryQueue): Promise<void> {
  await queue.connected();
  await Promise.any(queue.shards.map(({ gate }) => gate.send({}))).catch(({ errors: [error] }: AggregateError) => {
    if (!(error instanceof ReplyError) || PASSING.test(errorMessage(error))) throw error;
    throw new SetupError(
      `The Redis at ${queue.setup.urlSetting} refuses the script that schedules deliveries (${errorMessage(error)}), so nothing could be sent.`,
    );
  });
}

/**
 * Checks the server, and runs the gate on the queue's own connection. Rejects with a `SetupError` if Redis cannot work as
 * it is set up, and with another error if waiting may help.
 */
export async function examineRedis(queue: DeliveryQueue): Promise<RedisReport> {
  const reports = addressesOf(queue.setup).map((address) => examineAt(queue.setup, address));
  const report = await Promise.any(reports).catch(({ errors }: AggregateError) => {
    throw errors.find((error) => error instanceof SetupError) ?? errors[0];
  });
  await runGate(queue);
  return report;
}
