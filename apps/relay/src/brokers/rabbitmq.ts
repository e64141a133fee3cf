import { randomUUID } from 'node:crypto';
import { errorMessage } from '@hookline/runtime';
import {
  connect,
  type Channel,
  type ChannelModel,
  type ConfirmChannel,
  type Message as Delivered,
  type Options,
} from 'amqplib';
import { checkQuery, decode, type Address } from './address.ts';
import { checkApart, CONNECT_MS, ERROR_HEADER, wrongDeadLetter, wrongSource } from './broker.ts';
import type { Broker, Connection, Message, Receiver } from './broker.ts';

type RabbitMessage = Message & { delivered: Delivered };

/** RabbitMQ pushes, so this is the bound on what is in hand. The next batch arrives while one is published. */
const PREFETCH = 2000;
const HEARTBEAT_SECONDS = 10;
/** By which a returned dead letter is told from the others in flight. */
const COPY_HEADER = 'hookline-copy';
const [ACCESS_REFUSED, NOT_FOUND] = [403, 404];

async function open({ scheme, hosts, login, path }: Address): Promise<ChannelModel> {
  const options = { protocol: scheme, ...login, vhost: path, heartbeat: HEARTBEAT_SECONDS };
  let fault: unknown;
  for (const { name, port } of hosts) {
    try {
      const clientProperties = { connection_name: 'hookline relay' };
      return await connect(
        { ...options, hostname: name, port },
        { timeout: CONNECT_MS, noDelay: true, clientProperties },
      );
    } catch (error) {
      fault = error;
      const problem = errorMessage(error);
      if (problem.includes('ACCESS-REFUSED'))
        throw wrongSource('RabbitMQ refuses the login. Check the user and the password.');
      // amqplib drops the reason, and a node that is shutting down gives none other.
      if (problem.includes('Expected ConnectionOpenOk'))
        throw wrongSource('RabbitMQ refuses the virtual host. Check its name, and that the user has rights in it.');
    }
  }
  throw fault;
}

/** For `catch`. RabbitMQ's own words name the queue and the virtual host. */
function explained(wrong: (problem: string) => Error): (error: Error & { code?: number }) => never {
  return (error) => {
    const reason = /with message "(.*)"$/.exec(error.message)?.[1] ?? error.message;
    if (error.code === NOT_FOUND && reason.includes('no queue'))
      throw wrong(`${reason}. Declare it, or correct the name.`);
    throw error.code === ACCESS_REFUSED ? wrong(`${reason}. Give the user that right.`) : error;
  };
}

function messageOf(delivered: Delivered): RabbitMessage {
  const { messageId, timestamp } = delivered.properties as { messageId?: string; timestamp?: number };
  const identity = messageId ? JSON.stringify([messageId, timestamp ?? null]) : undefined;
  return { id: messageId || 'no message_id', body: delivered.content, identity, delivered };
}

/**
 * On a connection of their own, which is opened again when it is needed. RabbitMQ stops reading from one that publishes
 * while it is short of memory, and the acknowledgements, which would free some, must still pass.
 */
class DeadLetters {
  #opened: Promise<{ model: ChannelModel; channel: ConfirmChannel }> | undefined;
  readonly #returned = new Set<unknown>();

  constructor(
    private readonly address: Address,
    private readonly queue: string,
    private readonly receiver: Receiver,
  ) {}

  async send({ id, delivered: { content, properties } }: RabbitMessage, error: string): Promise<void> {
    const { channel } = await (this.#opened ??= this.#open());
    const copy = randomUUID();
    // These four would let it expire, have it refused as another user's, or route it to further queues.
    const { expiration: _expiration, userId: _userId, ...kept } = properties as Options.Publish;
    const { CC: _cc, BCC: _bcc, ...own } = properties.headers ?? {};
    const added = { [ERROR_HEADER]: error, [COPY_HEADER]: copy };
    await new Promise<void>((resolve, reject) => {
      const publish = (options: Options.Publish): boolean =>
        channel.sendToQueue(
          this.queue,
          content,
          { ...options, persistent: true, mandatory: true },
          (fault: Error | null) => (fault ? reject(fault) : resolve()),
        );
      try {
        publish({ ...kept, headers: { ...own, ...added } });
      } catch (fault) {
        // amqplib reads more than it can write, such as headers of over 64 KiB. No later try would go better.
        publish({ headers: added });
        this.receiver.warn(
          `the dead letter of ${id} goes without its own headers and properties: ${errorMessage(fault)}`,
        );
      }
    });
    // A message that found no queue is confirmed too, after it has been returned.
    if (this.#returned.delete(copy)) throw new Error(`There is no queue ${this.queue}.`);
  }

  async close(): Promise<void> {
    await (await this.#opened)?.model.close();
  }

  async #open(): Promise<{ model: ChannelModel; channel: ConfirmChannel }> {
    try {
      const model = (await open(this.address)).on('error', () => {});
      const channel = await model.createConfirmChannel();
      channel.on('error', () => {});
      channel.on('return', ({ properties }: Delivered) => this.#returned.add(properties.headers?.[COPY_HEADER]));
      channel.once('close', () => {
        this.#opened = undefined;
        setImmediate(() => void model.close().catch(() => {}));
      });
      return { model, channel };
    } catch (error) {
      this.#opened = undefined;
      throw error;
    }
  }
}

async function subscribe(model: ChannelModel, queue: string, deadLetter: string, receiver: Receiver): Promise<Channel> {
  // Until it consumes, the call that failed has the better words.
  let onFault = (_error: unknown): void => {};
  model.on('error', (error) => onFault(error));
  const channel = (await model.createChannel()).on('error', (error) => onFault(error));
  await channel.checkQueue(deadLetter).catch(explained(wrongDeadLetter));
  await channel.prefetch(PREFETCH);
  await channel
    .consume(queue, (delivered) => {
      if (delivered) receiver.take(messageOf(delivered));
      else receiver.fail(new Error(`RabbitMQ has ended the subscription to ${queue}.`));
    })
    .catch(explained(wrongSource));
  onFault = (error) => receiver.fail(error);
  channel.on('close', () => onFault(new Error('RabbitMQ has closed the connection.')));
  return channel;
}

export function createBroker(address: Address, deadLetter: string): Broker {
  checkQuery(address, ['queue']);
  const queue = address.query.get('queue');
  if (!queue) throw wrongSource('name the queue, as in amqp://host/vhost?queue=name.');
  checkApart(queue, deadLetter);
  return {
    name: `rabbitmq ${decode(address.path) || '/'} ${queue}`,
    async connect(receiver): Promise<Connection<RabbitMessage>> {
      const model = await open(address);
      const channel = await subscribe(model, queue, deadLetter, receiver).catch((error: unknown) => {
        model.close().catch(() => {});
        throw error;
      });
      const deadLetters = new DeadLetters(address, deadLetter, receiver);
      return {
        async acknowledge(messages) {
          for (const { delivered } of messages) channel.ack(delivered);
        },
        deadLetter: (message, error) => deadLetters.send(message, error),
        async close() {
          // Closing the connection first would overtake the last acknowledgements.
          const closing = channel.close().finally(() => model.close());
          await Promise.allSettled([closing, deadLetters.close()]);
        },
      };
    },
  };
}
