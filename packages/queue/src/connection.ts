import { lookup } from 'node:dns';
import { isIP } from 'node:net';
import type { ConnectionOptions } from 'node:tls';
import { throttledWarning, type Logger } from '@hookline/runtime';
import { Cluster, Command, Redis, type RedisOptions } from 'ioredis';
import type { RedisSetup } from './setup.ts';

export type Connection = Redis | Cluster;

type NodeOptions = Pick<RedisOptions, 'username' | 'password' | 'db' | 'connectTimeout'> & { tls?: ConnectionOptions };
type Patience = Pick<RedisOptions, 'socketTimeout' | 'maxRetriesPerRequest' | 'enableOfflineQueue'>;

const retryDelay = (tries: number): number => Math.min(tries * 100, 1000);

export const slotOf = (key: string): number => Number(new Command('get', [key]).getSlot());

export const infoField = (info: string, name: string): string | undefined =>
  new RegExp(`^${name}:(\\S+)`, 'm').exec(info)?.[1];

export function addressesOf({ urls, mode }: RedisSetup): { host: string; port: number }[] {
  return urls.map((url) => ({
    host: url.hostname.replace(/^\[|\]$/g, ''),
    port: Number(url.port) || (mode === 'sentinel' ? 26379 : 6379),
  }));
}

/**
 * What a connection to any data node needs. Hosted servers route by the name in the TLS handshake, which ioredis leaves
 * out unless it is told. Sentinels and clusters name their nodes by address, so every node is asked for by the first
 * name in the URL.
 */
export function nodeOptionsOf(setup: RedisSetup): NodeOptions {
  const [{ protocol, username, password, pathname }] = setup.urls;
  const servername = addressesOf(setup).find(({ host }) => !isIP(host))?.host;
  return {
    connectTimeout: 4000,
    tls: protocol === 'rediss:' ? { servername, ...setup.clientCertificate } : undefined,
    // One server's URL goes to ioredis whole, as it may have options in its query.
    ...(setup.mode !== 'standalone' && {
      username: decodeURIComponent(username),
      password: decodeURIComponent(password),
      db: Number(pathname.slice(1)),
    }),
  };
}

/** BullMQ sends a command for each job. Written together, they cost both sides one system call. */
function writeTogether(redis: Redis): Redis {
  const send = redis.sendCommand.bind(redis);
  redis.sendCommand = (...args) => {
    const { stream } = redis;
    if (redis.status === 'ready' && !stream.writableCorked) {
      stream.cork();
      process.nextTick(() => stream.uncork());
    }
    return send(...args);
  };
  return redis;
}

// While a slot moves, ioredis sends ASKING and drops its promise. If the node then died, that would end the process.
// This is on the prototype because BullMQ makes connections of its own.
Redis.prototype.asking = function (this: Redis): Promise<'OK'> {
  return this.call('asking').catch(() => 'OK') as Promise<'OK'>;
};

function connectToCluster(setup: RedisSetup, logger: Logger, patience: Patience): Cluster {
  const { enableOfflineQueue = true, ...nodePatience } = patience;
  const warn = throttledWarning(logger, `a name in ${setup.urlSetting} does not resolve`);
  const cluster = new Cluster(addressesOf(setup), {
    redisOptions: { ...nodeOptionsOf(setup), ...nodePatience },
    clusterRetryStrategy: retryDelay,
    enableOfflineQueue,
    // A command for a node that is down is tried this often, 100 ms apart.
    maxRedirections: enableOfflineQueue ? 16 : 3,
    // ioredis gives up on all seeds if one name fails. Under its name, that seed is just a node that is down.
    dnsLookup: (name, done) =>
      lookup(name, (error, address) => {
        if (error) warn(error);
        done(null, error ? name : address);
      }),
  });
  return cluster.on('+node', writeTogether);
}

function connectToMaster(setup: RedisSetup, patience: Patience): Redis {
  const options = {
    ...nodeOptionsOf(setup),
    ...patience,
    retryStrategy: retryDelay,
    // After a failover this connection leads to a replica. Redis 6.2 wraps a script's error in other text.
    reconnectOnError: (error: Error) => error.message.includes('READONLY'),
  };
  const redis =
    setup.mode === 'standalone'
      ? new Redis(setup.urls[0].href, options)
      : new Redis({
          ...options,
          sentinels: addressesOf(setup),
          name: setup.sentinelName,
          sentinelUsername: setup.sentinelUsername,
          sentinelPassword: setup.sentinelPassword,
          sentinelTLS: options.tls,
          enableTLSForSentinelMode: true,
          sentinelRetryStrategy: retryDelay,
          sentinelCommandTimeout: 2000,
          failoverDetector: true,
        });
  // After a refused database number ioredis would go on in database 0, which is someone else's.
  redis.on('error', (error: Error & { command?: { name: string } }) => {
    if (error.command?.name === 'select') redis.disconnect(true);
  });
  return writeTogether(redis);
}

function connect(setup: RedisSetup, logger: Logger, patience: Patience): Connection {
  const connection =
    setup.mode === 'cluster' ? connectToCluster(setup, logger, patience) : connectToMaster(setup, patience);
  // Each shard's BullMQ queue listens to it.
  connection.setMaxListeners(Infinity);
  connection.on('error', throttledWarning(logger, 'Redis does not answer; deliveries wait in Postgres'));
  return connection;
}

/** Fails at once while Redis is down, and soon when it hangs: the caller has Postgres to fall back on. */
export function connectImpatiently(setup: RedisSetup, logger: Logger): Connection {
  return connect(setup, logger, { enableOfflineQueue: false, maxRetriesPerRequest: 0, socketTimeout: 5000 });
}

/** For BullMQ's worker, which waits out an outage. It blocks for up to 10 s, so only a longer silence is a hang. */
export function connectPatiently(setup: RedisSetup, logger: Logger): Connection {
  return connect(setup, logger, { maxRetriesPerRequest: null, socketTimeout: 12_000 });
}

export function mastersOf(connection: Connection): Redis[] {
  return connection instanceof Cluster ? connection.nodes('master') : [connection];
}
