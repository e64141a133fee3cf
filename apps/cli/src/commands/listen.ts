import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { hostname } from 'node:os';
import { errorMessage, httpUrl, within } from '@hookline/runtime';
import { Option, type Command } from 'commander';
import { connectToWorkspace } from '../connection.ts';
import { CommandError } from '../failure.ts';
import { commaList, webUrl, wholeNumber } from '../input/option-values.ts';
import { pull, type PullOptions } from '../listen/pull.ts';
import { createReceiver, type Behaviour } from '../listen/receiver.ts';
import { register, unregister, verifyOptionsOf } from '../listen/registration.ts';
import { stopSignal } from '../stop-signal.ts';
import { note } from '../terminal/print.ts';
import { defineApiCommand } from './define.ts';

interface Options extends PullOptions, Behaviour {
  pull?: boolean;
  host: string;
  port: number;
  publicUrl?: string;
  name?: string;
}

const LAST_ANSWERS_MS = 2000;

async function bind(server: Server, host: string, port: number): Promise<string> {
  await once(server.listen({ host, port }), 'listening').catch((error: unknown) => {
    throw new CommandError(
      `Cannot listen on ${httpUrl(host, port)} (${errorMessage(error)}). Change --host or --port.`,
    );
  });
  return httpUrl(/^(0\.0\.0\.0|::)$/.test(host) ? '127.0.0.1' : host, (server.address() as AddressInfo).port);
}

async function listen(options: Options): Promise<void> {
  const { events, format, secret, forwardTo } = options;
  const { client, workspaceId } = await connectToWorkspace(options);
  const stop = stopSignal();
  const server = createServer();
  const ownUrl = await bind(server, options.host, options.port);
  const url = options.publicUrl ?? ownUrl;
  const registering = register(client, options.name ?? hostname(), {
    url,
    events,
    format,
    secret,
    payload_version: options.payloadVersion,
  });
  // A delivery may arrive before the answer that holds its secret.
  const receiving = registering.then(async (endpoint) =>
    createReceiver(await verifyOptionsOf(client, endpoint), options),
  );
  server.on('request', (request, response) => {
    receiving
      .then((receive) => receive(request))
      .then(({ status, text }) => response.writeHead(status, { 'content-type': 'text/plain' }).end(text))
      .catch((error: unknown) => {
        note(`Dropped a request: ${errorMessage(error)}`);
        response.destroy();
      });
  });
  const [endpoint] = await Promise.all([registering, receiving]);

  note(`Listening at ${url} for ${events.join(', ')} in ${workspaceId}, as ${endpoint.id}. Ctrl-C removes it.`);
  const key = endpoint.public_key
    ? `public key ${endpoint.public_key}`
    : `secret ${secret ? 'as given' : endpoint.secret}`;
  note(`Format ${endpoint.format}, ${key}`);
  if (forwardTo) note(`Forwarding to ${forwardTo}`);
  if (!stop.aborted) await once(stop, 'abort');

  await unregister(client, endpoint.id).catch((error: unknown) => {
    throw new CommandError(`${errorMessage(error)} The endpoint ${endpoint.id} stays until the next listen.`);
  });
  await within(LAST_ANSWERS_MS, once(server.close(), 'close'));
  server.closeAllConnections();
}

export function addListenCommand(program: Command): void {
  defineApiCommand(
    program,
    'listen',
    'receive, verify and print deliveries, as a temporary endpoint or from the feed',
    [
      'hookline listen',
      "hookline listen --events 'invoice.*' --forward-to http://localhost:3000/webhooks",
      'hookline listen --fail 2 --fail-status 503',
      'hookline listen --pull --forward-to http://localhost:3000/webhooks',
    ],
  )
    .addOption(
      new Option(
        '--pull',
        'follow the feed and sign here, which needs only a key with read, and no open port',
      ).conflicts(['fail', 'failStatus', 'host', 'port', 'publicUrl', 'name']),
    )
    .option('--events <types>', 'types or prefixes, separated by commas', commaList, ['*'])
    .option('--format <format>', "any format's name, instead of the workspace's")
    .option('--payload-version <date>', "instead of the workspace's")
    .option('--secret <secret>', 'use this secret instead of a new one')
    .option('--forward-to <url>', 'pass each delivery on to this URL, and answer as it does', webUrl)
    .option('--fail [attempts]', 'fail every attempt, or the first few of each delivery', wholeNumber(0, 1000))
    .addOption(
      new Option('--fail-status <status>', 'the status of those failures; implies --fail')
        .argParser(wholeNumber(300, 599))
        .default(500)
        .implies({ fail: true }),
    )
    .option('--host <address>', 'the address to listen on', '127.0.0.1')
    .option('--port <port>', 'the port to listen on; 0 takes a free one', wholeNumber(0, 65_535), 0)
    .option('--public-url <url>', 'the URL to register, if Hookline reaches this receiver by another', webUrl)
    .option('--name <name>', "replaces the earlier listen of this name; the machine's name unless given")
    .action((options: Options) => (options.pull ? pull(options) : listen(options)));
}
