import { parseSettings } from '@hookline/runtime';
import type { Command } from 'commander';
import type { ServiceName } from '../run-services.ts';
import { runWorker } from '../run-worker.ts';
import { stopSignal } from '../stop-signal.ts';

const SERVICES: Record<ServiceName, string> = {
  api: 'run the API, the portal and the console',
  worker: 'run a worker, which sends deliveries',
  janitor: 'run the janitor: requeue, recover, reconcile, alert, disable, purge',
};

async function runService(name: ServiceName): Promise<void> {
  if (name === 'worker') return runWorker();
  const { runOneService } = await import('../run-services.ts');
  await runOneService(parseSettings(process.env), name, stopSignal());
}

/** Each loads the server's code only when it runs. */
export function addServiceCommands(program: Command): void {
  program.commandsGroup('Run Hookline (set by environment variables, or .env):');
  program
    .command('start')
    .description('migrate, then run everything; with private servers unless DATABASE_URL and REDIS_URL are set')
    .addHelpText('after', '\nExamples:\n  hookline start\n  PORT=9000 HOOKLINE_PRESET=standard hookline start')
    .action(async () => (await import('../start.ts')).start(parseSettings(process.env)));
  for (const [name, description] of Object.entries(SERVICES)) {
    program
      .command(name)
      .description(description)
      .addHelpText('after', `\nExample:\n  HOOKLINE_METRICS_PORT=9464 hookline ${name}`)
      .action(() => runService(name as ServiceName));
  }
  program
    .command('migrate')
    .description('apply the migrations that the database lacks')
    .option('--demo', 'on a new database, also make the workspace `demo`, as `start` does')
    .option(
      '--stop-with <command>',
      'a shell command that stops the services; run first if an installation needs migrations',
    )
    .addHelpText('after', '\nExample:\n  DATABASE_URL=postgres://hookline@db/hookline hookline migrate')
    .action(async (options: { demo?: boolean; stopWith?: string }) =>
      (await import('../database-tasks.ts')).migrateDatabase(parseSettings(process.env), options),
    );
  program
    .command('reencrypt')
    .description('encrypt all stored secrets with the first key in HOOKLINE_ENCRYPTION_KEY')
    .addHelpText(
      'after',
      '\nExample, once every service has both keys:\n  HOOKLINE_ENCRYPTION_KEY=$NEW,$OLD hookline reencrypt',
    )
    .action(async () => (await import('../database-tasks.ts')).reencryptSecrets(parseSettings(process.env)));
}
