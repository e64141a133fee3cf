import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { checkReadiness, openContext, type Context } from '@hookline/core';
import { findMissingEncryptionKeys } from '@hookline/core/endpoints';
import { followShardCount } from '@hookline/core/sending';
import { missingMigrations } from '@hookline/db/migrator';
import {
  createLogger,
  errorMessage,
  requireSetting,
  SetupError,
  startMetricsServer,
  systemClock,
  throttledWarning,
  urlSettingName,
  type Logger,
  type Service,
  type Settings,
} from '@hookline/runtime';
import { migrationsFolder, portalFolder } from './package-files.ts';
import { explainPostgresFailure, inspectPostgres, mayPass, refusalOf } from './postgres-setup.ts';
import { RedisStartUp } from './redis-start-up.ts';

export type ServiceName = 'api' | 'worker' | 'janitor';

const STARTERS: Record<ServiceName, (context: Context) => Promise<Service & { url?: string }>> = {
  api: async (context) => (await import('@hookline/api')).startApi(context, { portalFolder }),
  worker: async (context) => (await import('@hookline/worker')).startWorker(context),
  janitor: async (context) => (await import('@hookline/janitor')).startJanitor(context),
};

/**
 * Services in one process divide its connections, so that chores cannot take those that publishing needs.
 * The janitor keeps one of its own for its locks.
 */
function poolSizes(total: number): Record<ServiceName, number> {
  const worker = Math.floor(total / 3);
  const janitor = Math.max(2, Math.floor(total / 5));
  return { api: total - worker - janitor, worker, janitor };
}

/** Waits for a Postgres that is still starting, as it may be after a power cut. */
async function checkDatabase({ db, logger }: Context, settings: Settings, stop: AbortSignal): Promise<void> {
  const name = urlSettingName(settings, 'DATABASE_URL');
  const warn = throttledWarning(logger, `waiting for Postgres; check ${name} if this goes on`);
  while (!stop.aborted) {
    try {
      const { occupied, warnings } = await inspectPostgres(db, settings);
      if (occupied) throw new SetupError(refusalOf(occupied));
      for (const warning of warnings) logger.warn(warning);
      const missing = await missingMigrations(db, migrationsFolder);
      if (missing.length > 0)
        throw new SetupError(`The database lacks migrations (${missing.join(', ')}). Run \`hookline migrate\`.`);
      for (const missingKey of await findMissingEncryptionKeys(db, settings)) logger.error(missingKey.message);
      return;
    } catch (error) {
      if (!mayPass(error)) throw explainPostgresFailure(error, settings);
      warn(error);
      await sleep(500);
    }
  }
}

/** A collector is often set for a whole machine, and one program is then exempted by OpenTelemetry's own switches. */
function wantsTraces(settings: Settings): boolean {
  if (settings.OTEL_SDK_DISABLED?.toLowerCase() === 'true' || !/\botlp\b/i.test(settings.OTEL_TRACES_EXPORTER))
    return false;
  return Boolean(settings.OTEL_EXPORTER_OTLP_ENDPOINT ?? settings.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT);
}

export interface Run {
  settings: Settings;
  logger: Logger;
  names: ServiceName[];
  stop: AbortSignal;
  onReady?: (apiUrl: string | undefined) => void;
}

/** Runs services in this process until `stop`, then lets the work in flight finish. */
export async function runServices({ settings, logger, names, stop, onReady }: Run): Promise<void> {
  // On a machine with much memory, V8 would let the heap grow to four times what is in use.
  setFlagsFromString('--heap-growing-percent=80');
  const total = settings.HOOKLINE_DATABASE_POOL_SIZE;
  const opened = names.map((name) => {
    const size = names.length > 1 ? poolSizes(total)[name] : total;
    return openContext({ ...settings, HOOKLINE_DATABASE_POOL_SIZE: size }, systemClock, logger);
  });
  const first = opened[0] as Context;
  const tracing = wantsTraces(settings)
    ? (await import('@hookline/core/tracing')).startTracing(settings, logger)
    : undefined;
  const contexts = opened.map((context) => ({ ...context, metrics: first.metrics, tracing }));
  const services: (Service & { url?: string })[] = [];
  let metrics: (Service & { url: string }) | undefined;
  const redis = new RedisStartUp(first);
  const needsGate = names.some((name) => name !== 'api');
  try {
    await redis.check();
    const port = settings.HOOKLINE_METRICS_PORT;
    if (port !== undefined)
      metrics = await startMetricsServer({
        host: settings.HOST,
        port,
        registry: first.metrics,
        // A rollout must not replace processes that deliver with ones that never could.
        readiness: async () => ({
          ...(await checkReadiness(first)),
          ...(needsGate && !redis.hasRunGate && { status: 'unavailable' }),
        }),
      });
    await checkDatabase(first, settings, stop);
    if (stop.aborted) return;
    services.push(await followShardCount([first, ...contexts.slice(1)]));
    for (const [index, name] of names.entries()) services.push(await STARTERS[name](contexts[index] as Context));
    const url = services.find((service) => service.url)?.url;
    logger.info({ services: names, url, metrics_url: metrics?.url }, 'started');
    onReady?.(url);
    await redis.waitForGate(stop).catch((error: unknown) => {
      // An API is accepting events by now, which it can do without Redis.
      if (!names.includes('api')) throw error;
      logger.error(errorMessage(error));
    });
    if (!stop.aborted) await once(stop, 'abort');
    logger.info('stopping, once the work in flight is done');
  } finally {
    await Promise.all(services.map((service) => service.close()));
    await Promise.all([metrics?.close(), tracing?.close()]);
    await Promise.all(contexts.map((context) => context.close()));
  }
}

export async function runOneService(settings: Settings, name: ServiceName, stop: AbortSignal): Promise<void> {
  if (name === 'api') requireSetting(settings, 'HOOKLINE_ADMIN_KEY');
  await runServices({ settings, logger: createLogger(settings.LOG_LEVEL), names: [name], stop });
  // BullMQ may still be waiting for a Redis that is down.
  process.exit(0);
}
