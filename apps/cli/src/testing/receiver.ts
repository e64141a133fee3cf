import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import type { Hookline } from '@hookline/client';
import { verify } from '@hookline/signing';
import { Inbox } from './inbox.ts';

export interface ReceiveOptions {
  workspaceId: string;
  /** Types or patterns, as for any endpoint. All unless given. */
  events?: string[];
}

interface Envelope<Type, Data> {
  id: string;
  type: Type;
  created_at: string;
  sequence: number;
  data: Data;
}

export type ReceivedEvent<Events = object> = keyof Events extends never
  ? Envelope<string, unknown>
  : { [Type in keyof Events & string]: Envelope<Type, Events[Type]> }[keyof Events & string];

export interface Receiver<Events = object> {
  endpointId: string;
  /** The oldest verified event that it has not given yet. It throws if none comes in time: 30 seconds unless given. */
  next(options?: { timeoutMs?: number }): Promise<ReceivedEvent<Events>>;
}

/** Whatever the workspace's own format is, an event then has the same fields. */
const FORMAT = 'combined';

/** Listens on a free port until `stopped`, and registers that as an endpoint. It does not keep this process alive. */
export async function startReceiver<Events>(
  client: Pick<Hookline, 'request'>,
  { workspaceId, events = ['*'] }: ReceiveOptions,
  stopped: AbortSignal,
): Promise<Receiver<Events>> {
  stopped.throwIfAborted();
  const inbox = new Inbox<ReceivedEvent<Events>>();
  const server = createServer().on('connection', (socket) => socket.unref());
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  const registered = client.request('POST /webhook-endpoints', { workspaceId, body: { url, events, format: FORMAT } });
  let refusal = '';
  // A delivery can come before the answer that has the secret.
  server.on('request', (request, response) => {
    Promise.all([buffer(request), registered])
      .then(([raw, { secret, brand }]) => {
        // The application's tests may have moved this process's clock.
        const options = { secret: secret ?? '', format: FORMAT, brand, toleranceSeconds: Infinity } as const;
        inbox.put(JSON.parse(verify(raw, request.headers, options).body) as ReceivedEvent<Events>);
        response.writeHead(204).end();
      })
      .catch((error: Error) => {
        refusal = ` A request was refused: ${error.message}`;
        response.writeHead(400).end(error.message);
      });
  });
  const close = (): void => server.close().closeAllConnections();
  try {
    const { id } = await registered;
    stopped.throwIfAborted();
    stopped.addEventListener('abort', () => {
      close();
      inbox.close(stopped.reason as Error);
    });
    return {
      endpointId: id,
      async next({ timeoutMs = 30_000 } = {}): Promise<ReceivedEvent<Events>> {
        const event = await inbox.take(timeoutMs);
        if (event) return event;
        throw new Error(`No event (${events.join(', ')}) of ${workspaceId} came within ${timeoutMs} ms.${refusal}`);
      },
    };
  } catch (error) {
    close();
    throw error;
  }
}
