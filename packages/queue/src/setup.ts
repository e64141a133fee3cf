import { readFileSync } from 'node:fs';
import { createSecureContext } from 'node:tls';
import {
  errorMessage,
  requireSetting,
  SetupError,
  splitRedisUrls,
  urlSettingName,
  type Settings,
} from '@hookline/runtime';

const DEFAULT_CLUSTER_SHARDS = 16;

/** How to reach Redis, and what to keep there. */
export interface RedisSetup {
  /** The one server, the sentinels, or the cluster's seed nodes. The first has the user, password and database. */
  urls: [URL, ...URL[]];
  /** The variable that they came from, for messages. */
  urlSetting: string;
  mode: Settings['HOOKLINE_REDIS_MODE'];
  sentinelName: string;
  sentinelUsername: string | undefined;
  sentinelPassword: string | undefined;
  clientCertificate: { cert: Buffer; key: Buffer } | undefined;
  prefix: string;
  /** What this process asks for. The number in force is in Postgres. */
  shardCount: number;
}

export const CERTIFICATE_SETTINGS = 'HOOKLINE_REDIS_CLIENT_CERT and HOOKLINE_REDIS_CLIENT_KEY';

function readClientCertificate(settings: Settings, { protocol }: URL): RedisSetup['clientCertificate'] {
  const { HOOKLINE_REDIS_CLIENT_CERT: certPath, HOOKLINE_REDIS_CLIENT_KEY: keyPath } = settings;
  if (!certPath && !keyPath) return undefined;
  if (!certPath || !keyPath) throw new SetupError(`Set both ${CERTIFICATE_SETTINGS}, or neither.`);
  if (protocol !== 'rediss:') throw new SetupError(`${CERTIFICATE_SETTINGS} need a URL that starts with rediss://.`);
  try {
    const files = { cert: readFileSync(certPath), key: readFileSync(keyPath) };
    createSecureContext(files);
    return files;
  } catch (error) {
    throw new SetupError(
      `${CERTIFICATE_SETTINGS} must name PEM files of a certificate and its key, with no passphrase (${errorMessage(error)}).`,
    );
  }
}

export function redisSetupOf(settings: Settings): RedisSetup {
  const urls = splitRedisUrls(requireSetting(settings, 'REDIS_URL')).map((url) => new URL(url)) as RedisSetup['urls'];
  const urlSetting = urlSettingName(settings, 'REDIS_URL');
  const mode = settings.HOOKLINE_REDIS_MODE;
  if (mode === 'standalone' && urls.length > 1)
    throw new SetupError(`${urlSetting} lists several servers, so set HOOKLINE_REDIS_MODE to sentinel or cluster.`);
  if (urls.some(({ protocol }) => protocol !== urls[0].protocol))
    throw new SetupError(`${urlSetting} mixes redis:// and rediss://, so use one of them for all servers.`);
  if (mode === 'cluster' && Number(urls[0].pathname.slice(1)) > 0)
    throw new SetupError(
      `A cluster has no database numbers, so remove it from ${urlSetting} and use HOOKLINE_REDIS_PREFIX.`,
    );
  return {
    urls,
    urlSetting,
    mode,
    sentinelName: settings.HOOKLINE_REDIS_SENTINEL_NAME,
    sentinelUsername: settings.HOOKLINE_REDIS_SENTINEL_USERNAME,
    sentinelPassword: settings.HOOKLINE_REDIS_SENTINEL_PASSWORD,
    clientCertificate: readClientCertificate(settings, urls[0]),
    prefix: settings.HOOKLINE_REDIS_PREFIX ?? '',
    shardCount: settings.HOOKLINE_QUEUE_SHARDS ?? (mode === 'cluster' ? DEFAULT_CLUSTER_SHARDS : 1),
  };
}
