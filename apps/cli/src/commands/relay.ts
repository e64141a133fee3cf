import { once } from 'node:events';
import { createLogger, parseSettings } from '@hookline/runtime';
import type { Command } from 'commander';
import { findApi, namedWorkspace, refuseEmptyWorkspace, type ConnectionOptions } from '../connection.ts';
import { CommandError } from '../failure.ts';
import { stopSignal } from '../stop-signal.ts';

interface Options extends ConnectionOptions {
  printSql?: boolean;
  source?: string;
  deadLetter?: string;
  template?: string;
}

/** A broker that hangs may leave its client with a socket or a timer. */
const LINGER_MS = 1000;

async function relay(options: Options): Promise<void> {
  const { startRelay, TABLE_SQL } = await import('@hookline/relay');
  if (options.printSql) return void process.stdout.write(TABLE_SQL);
  refuseEmptyWorkspace(options);
  // The other settings may be those of the user's own application.
  const { HOOKLINE_OUTBOX_URL, HOOKLINE_METRICS_PORT, HOST, LOG_LEVEL } = process.env;
  const settings = parseSettings({
    HOOKLINE_OUTBOX_URL,
    HOOKLINE_METRICS_PORT,
    HOST,
    LOG_LEVEL,
    HOOKLINE_RELAY_SOURCE: options.source ?? process.env.HOOKLINE_RELAY_SOURCE,
    HOOKLINE_RELAY_DEAD_LETTER: options.deadLetter ?? process.env.HOOKLINE_RELAY_DEAD_LETTER,
    HOOKLINE_RELAY_TEMPLATE: options.template ?? process.env.HOOKLINE_RELAY_TEMPLATE,
  });
  const isForBroker = (options.source ?? options.deadLetter ?? options.template ?? options.workspace) !== undefined;
  if (settings.HOOKLINE_RELAY_SOURCE === undefined && isForBroker)
    throw new CommandError('--dead-letter, --template and --workspace are for a broker. Give its URL in --source.');
  if (settings.HOOKLINE_RELAY_SOURCE === undefined && settings.HOOKLINE_OUTBOX_URL === undefined)
    throw new CommandError(
      "HOOKLINE_OUTBOX_URL is not set. Set it to your outbox's Postgres, or name a broker with --source.",
    );

  const stop = stopSignal();
  const api = { ...findApi(options), workspaceId: namedWorkspace(options) };
  const service = await startRelay(settings, api, createLogger(settings.LOG_LEVEL));
  if (!stop.aborted) await once(stop, 'abort');
  await service.close();
  setTimeout(() => process.exit(), LINGER_MS).unref();
}

export function addRelayCommand(program: Command): void {
  program
    .command('relay')
    .description("publish from an outbox table in your application's Postgres, or from Kafka, RabbitMQ or SQS")
    .option('--print-sql', "print the outbox table's definition, and stop")
    .option('--source <url>', 'a topic or a queue, in place of HOOKLINE_OUTBOX_URL (HOOKLINE_RELAY_SOURCE)')
    .option('--dead-letter <name>', 'the topic or queue for refused messages (HOOKLINE_RELAY_DEAD_LETTER)')
    .option('--template <json>', 'turns a message into an event (HOOKLINE_RELAY_TEMPLATE)')
    .option('--workspace <id>', "for messages that name none (HOOKLINE_WORKSPACE, else the key's own)")
    .option('--url <url>', "Hookline's address (HOOKLINE_URL, else HOST and PORT)")
    .option('--key <key>', 'a key that may publish (HOOKLINE_KEY, else HOOKLINE_ADMIN_KEY)')
    .addHelpText(
      'after',
      `
Examples:
  hookline relay --print-sql | psql shop
  HOOKLINE_OUTBOX_URL=postgres://shop@db/shop hookline relay
  hookline relay --source kafka://kafka:9092/events --dead-letter events-refused
  hookline relay --source 'amqp://rabbit/shop?queue=payments' --dead-letter payments-refused \\
    --template '{"workspace_id": "{{data.merchant}}", "type": "{{data.kind}}", "data": "{{data}}"}'`,
    )
    .action(relay);
}
