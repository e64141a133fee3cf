import { join, resolve } from 'node:path';
import { createLogger, publicUrl, SetupError, type Logger, type Settings } from '@hookline/runtime';
import { applyMigrations, createDemo } from './database-tasks.ts';
import { claimDataFolder } from './local/instance.ts';
import { keepKey } from './local/keys.ts';
import { refusalOf, type PostgresSetup } from './postgres-setup.ts';
import { runServices } from './run-services.ts';
import { createPostgres } from './servers/postgres.ts';
import { createRedis } from './servers/redis.ts';
import { PrivateServer } from './servers/server.ts';
import { stopSignal } from './stop-signal.ts';

const LOOPBACK_HOST = /^(localhost|127\.\d+\.\d+\.\d+|\[?::1\]?)$/;
const LOOPBACK_RANGES = ['127.0.0.0/8', '::1/128'];

/** Nobody but this machine's users can register an endpoint, so loopback is no more open to them than it was. */
function isLocalTrial(settings: Settings): boolean {
  const hosts = [settings.HOST, new URL(publicUrl(settings)).hostname];
  return !settings.DATABASE_URL && !settings.HOOKLINE_ALLOWED_CIDRS && hosts.every((host) => LOOPBACK_HOST.test(host));
}

/** A key that the operator has set is theirs to keep out of logs. Outside a trial, `listen` would be refused. */
function welcome(url: string, madeAdminKey: string | undefined, trial: boolean): string {
  const trialSteps = `  This is a local trial, so endpoints on loopback are allowed (see HOOKLINE_ALLOWED_CIDRS).

Next, in another terminal, start a receiver:

  npx hookline listen

and publish an event to it:

  curl ${url}/api/v1/events -H "Authorization: Bearer ${madeAdminKey ?? '$HOOKLINE_ADMIN_KEY'}" \\
    -H "Workspace-Id: demo" --data '{"type":"invoice.paid","data":{"amount":"49.00"}}'`;
  return `
Hookline is running at ${url}

  Admin key   ${madeAdminKey ?? 'as set in HOOKLINE_ADMIN_KEY'}
  Console     ${url}/admin
  API docs    ${url}/docs

${trial ? trialSteps : 'To check the set-up, run `npx hookline doctor` in another terminal.'}
`;
}

async function keepRunning(server: PrivateServer, servers: PrivateServer[], logger: Logger): Promise<string> {
  servers.push(server);
  await server.start();
  server.onCrash = () => {
    logger.error(`the private ${server.name} has ended; starting it again`);
    server.start().catch((error: unknown) => logger.error({ err: error }, `${server.name} did not start`));
  };
  return server.url;
}

export async function start(given: Settings): Promise<void> {
  const stop = stopSignal();
  const logger = createLogger(given.LOG_LEVEL);
  const folder = resolve(given.HOOKLINE_DATA_DIR);
  const trial = isLocalTrial(given);
  const servers: PrivateServer[] = [];
  const claim = claimDataFolder(folder, !given.DATABASE_URL || !given.REDIS_URL);
  try {
    const ownServer = async (name: 'postgres' | 'redis', create: typeof createRedis): Promise<string> =>
      keepRunning(
        await create({ folder: join(folder, name), password: keepKey(folder, `${name}-password`) }),
        servers,
        logger,
      );
    const settings = {
      ...given,
      DATABASE_URL: given.DATABASE_URL ?? (await ownServer('postgres', createPostgres)),
      REDIS_URL: given.REDIS_URL ?? (await ownServer('redis', createRedis)),
      HOOKLINE_ADMIN_KEY: given.HOOKLINE_ADMIN_KEY ?? keepKey(folder, 'admin-key'),
      HOOKLINE_ENCRYPTION_KEY: given.HOOKLINE_ENCRYPTION_KEY ?? [keepKey(folder, 'encryption-key')],
      HOOKLINE_ALLOWED_CIDRS: trial ? LOOPBACK_RANGES : given.HOOKLINE_ALLOWED_CIDRS,
    };
    let isUpgrade = false;
    const review = ({ occupied, installation }: PostgresSetup): void => {
      isUpgrade = installation.installed;
      if (occupied) throw new SetupError(refusalOf(occupied));
    };
    await applyMigrations(settings, {
      review,
      print: (line) => logger[isUpgrade ? 'info' : 'debug'](line),
      signal: stop,
    });
    await createDemo(settings);
    await runServices({
      settings,
      logger,
      names: ['api', 'worker', 'janitor'],
      stop,
      onReady(apiUrl = ''): void {
        const url = apiUrl.replace(/\/\/(0\.0\.0\.0|\[::\]):/, '//127.0.0.1:');
        const [postgres, redis] = [
          given.DATABASE_URL ? undefined : settings.DATABASE_URL,
          given.REDIS_URL ? undefined : settings.REDIS_URL,
        ];
        claim.record({ url, postgres, redis });
        // Log lines are written in the background, and this is to come last.
        setTimeout(
          console.log,
          100,
          welcome(url, given.HOOKLINE_ADMIN_KEY ? undefined : settings.HOOKLINE_ADMIN_KEY, trial),
        );
      },
    });
  } finally {
    await Promise.all(servers.map((server) => server.stop()));
    claim.release();
  }
  process.exit(0);
}
