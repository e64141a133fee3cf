import { Hookline } from '@hookline/client';
import { requireSetting, startMetricsServer, type Logger, type Service, type Settings } from '@hookline/runtime';
import { BrokerSource } from './brokers/broker-source.ts';
import { findBroker } from './brokers/index.ts';
import { compileTemplate } from './brokers/message-event.ts';
import { checkReadiness, checkSetup } from './checks.ts';
import { addGauges, createMetrics, type RelayMetrics } from './metrics.ts';
import { outboxSource } from './outbox-source.ts';
import { Relay } from './relay.ts';
import type { Source } from './source.ts';

export { TABLE_SQL } from './table.ts';

export interface RelayTarget {
  url: string;
  key: string;
  /** For a broker's messages that name none. */
  workspaceId: string | undefined;
}

/** As in `hookline publish`: the workspace that was named, or else the key's own. The API is asked until it has answered. */
function workspaceFinder(client: Hookline, named: string | undefined): () => Promise<string | undefined> {
  let found = named === undefined ? undefined : { id: named as string | undefined };
  return async () => {
    found ??= { id: (await client.request('GET /me', { signal: AbortSignal.timeout(3000) })).workspace?.id };
    return found.id;
  };
}

async function openSource(
  settings: Settings,
  parts: { findWorkspace: () => Promise<string | undefined>; logger: Logger; metrics: RelayMetrics },
): Promise<Source> {
  const { HOOKLINE_RELAY_SOURCE: url, HOOKLINE_OUTBOX_URL: outboxUrl, HOOKLINE_RELAY_TEMPLATE: json } = settings;
  const { findWorkspace, logger, metrics } = parts;
  if (url === undefined) return outboxSource(requireSetting(settings, 'HOOKLINE_OUTBOX_URL'));
  const template = json === undefined ? undefined : compileTemplate(json);
  const broker = await findBroker(url, settings.HOOKLINE_RELAY_DEAD_LETTER);
  if (outboxUrl) logger.warn('this relay reads the broker alone; HOOKLINE_OUTBOX_URL needs a relay of its own');
  return new BrokerSource({ broker, template, findWorkspace, logger, countFailure: () => metrics.failures.inc() });
}

/** The relay is a client of the API. It needs neither Hookline's database nor its Redis. */
export async function startRelay(settings: Settings, api: RelayTarget, logger: Logger): Promise<Service> {
  const client = new Hookline({ url: api.url, key: api.key, retries: 0 });
  const metrics = createMetrics();
  const source = await openSource(settings, {
    findWorkspace: workspaceFinder(client, api.workspaceId),
    logger,
    metrics,
  });
  addGauges(metrics, source);
  await checkSetup(source, client).catch(async (error: unknown) => {
    await source.close();
    throw error;
  });
  const { HOST: host, HOOKLINE_METRICS_PORT: port } = settings;
  const server =
    port === undefined
      ? undefined
      : await startMetricsServer({
          host,
          port,
          registry: metrics.registry,
          readiness: () => checkReadiness(source, client),
        });
  const relay = new Relay({ source, client, logger, metrics });
  logger.info({ services: ['relay'], metrics_url: server?.url }, 'started');
  return {
    async close() {
      await relay.close();
      await server?.close();
      await source.close();
    },
  };
}
