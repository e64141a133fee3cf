import { setTimeout as sleep } from 'node:timers/promises';
import { SQS, type Message as Delivered } from '@aws-sdk/client-sqs';
import type { Address } from './address.ts';
import { checkApart, CONNECT_MS, ERROR_HEADER, ROOM_MS, wrongDeadLetter, wrongSource } from './broker.ts';
import type { Broker, Connection, Message, Receiver } from './broker.ts';

type SqsMessage = Message & { delivered: Delivered };
type Entry = { Id: string; ReceiptHandle: string | undefined };

/** SQS's limits: of one request, of one message, and of a long poll. */
const [BATCH, ATTRIBUTES, WAIT_SECONDS] = [10, 10, 20];
/** Together they stay within the SDK's 50 sockets. */
const [MOST_POLLS, REQUESTS_AT_ONCE] = [16, 16];
/** A shorter time could not be renewed in time. */
const LEAST_VISIBILITY_SECONDS = 5;
const AWS_HOST =
  /(?:^|\.)sqs(?:-fips)?\.([a-z\d-]+)\.(?:vpce\.)?(?:amazonaws\.com|api\.aws)|^([a-z\d-]+)\.queue\.amazonaws\.com/;

const FIXES: [RegExp, string][] = [
  [/QueueDoesNotExist|NonExistentQueue/, 'Check the name, the account and the region.'],
  [/CredentialsProviderError/, 'Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or give the relay a role.'],
  [/InvalidClientTokenId|SignatureDoesNotMatch|InvalidSecurity|UnrecognizedClient/, "Check AWS's credentials."],
  [/AccessDenied/, 'Give the relay that right.'],
];

/** Gives the seconds for which the queue hides a message that has been received. */
async function checkQueue(sqs: SQS, QueueUrl: string, wrong: (problem: string) => Error): Promise<number> {
  const abortSignal = AbortSignal.timeout(2 * CONNECT_MS);
  const { Attributes } = await sqs
    .getQueueAttributes({ QueueUrl, AttributeNames: ['VisibilityTimeout'] }, { abortSignal })
    .catch((error: Error) => {
      const fix = FIXES.find(([name]) => name.test(error.name))?.[1];
      throw fix ? wrong(`${error.message.replace(/\.?$/, '.')} ${fix}`) : error;
    });
  return Number(Attributes?.VisibilityTimeout ?? 0);
}

/** Calls `send` with each ten of the messages, a few calls at a time. */
async function inRequests(messages: SqsMessage[], send: (entries: Entry[]) => Promise<unknown>): Promise<void> {
  const left = [...messages];
  const work = async (): Promise<void> => {
    while (left.length > 0)
      await send(
        left.splice(0, BATCH).map(({ delivered }, n) => ({ Id: String(n), ReceiptHandle: delivered.ReceiptHandle })),
      );
  };
  await Promise.all(Array.from({ length: REQUESTS_AT_ONCE }, work));
}

class SqsConnection implements Connection<SqsMessage> {
  /** By their ids, with the time from which each is hidden. */
  readonly #held = new Map<string, { message: SqsMessage; since: number }>();
  readonly #closing = new AbortController();
  #polls = 0;

  constructor(
    private readonly sqs: SQS,
    private readonly queue: { url: string; deadLetterUrl: string; visibilitySeconds: number },
    private readonly receiver: Receiver,
  ) {
    this.#start(this.#poll());
    this.#start(this.#keepHidden());
  }

  async acknowledge(messages: SqsMessage[]): Promise<void> {
    for (const { id } of messages) this.#held.delete(id);
    let fault: Error | undefined;
    await inRequests(messages, async (Entries) => {
      const [failed] = (await this.sqs.deleteMessageBatch({ QueueUrl: this.queue.url, Entries })).Failed ?? [];
      if (failed) fault = new Error(`${failed.Code}: ${failed.Message}`);
    });
    if (fault) throw fault;
  }

  async deadLetter({ id, delivered }: SqsMessage, error: string): Promise<void> {
    const { deadLetterUrl: QueueUrl } = this.queue;
    const group = { MessageGroupId: delivered.Attributes?.MessageGroupId ?? id, MessageDeduplicationId: id };
    const letter = { QueueUrl, MessageBody: delivered.Body, ...(QueueUrl.endsWith('.fifo') && group) };
    const own = Object.entries(delivered.MessageAttributes ?? {}).filter(([name]) => name !== ERROR_HEADER);
    const MessageAttributes = {
      ...Object.fromEntries(own.slice(0, ATTRIBUTES - 1)),
      [ERROR_HEADER]: { DataType: 'String', StringValue: error },
    };
    await this.sqs.sendMessage({ ...letter, MessageAttributes }).catch(async (fault: Error) => {
      // Attributes count towards a message's size.
      if (!/must be shorter/.test(fault.message)) throw fault;
      await this.sqs.sendMessage(letter);
      this.receiver.warn(`the dead letter of ${id} has no room for its error: ${error}`);
    });
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#hide(
      [...this.#held.values()].map(({ message }) => message),
      0,
    ).finally(() => this.sqs.destroy());
  }

  #start(work: Promise<void>): void {
    work.catch((error: unknown) => this.receiver.fail(error));
  }

  /** One poll waits at an idle queue. While they come back full, more join it. */
  async #poll(): Promise<void> {
    const { signal } = this.#closing;
    this.#polls++;
    while (!signal.aborted) {
      while (!this.receiver.hasRoom()) await sleep(ROOM_MS);
      const { Messages = [] } = await this.sqs.receiveMessage(
        {
          QueueUrl: this.queue.url,
          MaxNumberOfMessages: BATCH,
          WaitTimeSeconds: WAIT_SECONDS,
          VisibilityTimeout: this.queue.visibilitySeconds,
          MessageSystemAttributeNames: ['SentTimestamp', 'MessageGroupId'],
          MessageAttributeNames: ['All'],
        },
        { abortSignal: signal },
      );
      for (const delivered of Messages) this.#take(delivered);
      if (Messages.length === 0 && this.#polls > 1) break;
      if (Messages.length === BATCH && this.#polls < MOST_POLLS) this.#start(this.#poll());
    }
    this.#polls--;
  }

  #take(delivered: Delivered): void {
    const { MessageId: id = '', Body = '', Attributes } = delivered;
    const known = this.#held.get(id)?.message;
    const message = known ?? { id, body: Buffer.from(Body), identity: `${id} ${Attributes?.SentTimestamp}`, delivered };
    // SQS may deliver a message twice, and only its latest receipt deletes it.
    message.delivered = delivered;
    this.#held.set(id, { message, since: performance.now() });
    if (!known) this.receiver.take(message);
  }

  /** Each further delivery would count towards the queue's redrive policy, which would move good messages during an outage. */
  async #keepHidden(): Promise<void> {
    const { visibilitySeconds } = this.queue;
    const stepMs = (visibilitySeconds * 1000) / 4;
    for (;;) {
      await sleep(stepMs, undefined, { signal: this.#closing.signal });
      const now = performance.now();
      const old = [...this.#held.values()].filter(({ since }) => now - since >= stepMs);
      for (const each of old) each.since = now;
      await this.#hide(
        old.map(({ message }) => message),
        visibilitySeconds,
      );
    }
  }

  /** An entry that fails is simply delivered again. */
  #hide(messages: SqsMessage[], VisibilityTimeout: number): Promise<void> {
    return inRequests(messages, (entries) => {
      const Entries = entries.map((entry) => ({ ...entry, VisibilityTimeout }));
      return this.sqs.changeMessageVisibilityBatch({ QueueUrl: this.queue.url, Entries });
    });
  }
}

export function createBroker(
  { scheme, hosts: [host, ...more], login, path, query }: Address,
  deadLetter: string,
): Broker {
  if (!host || more.length > 0 || login || query.size > 0 || !/^(?:[\w.-]+\/)+[\w-]+(?:\.fifo)?$/.test(path))
    throw wrongSource("expected a queue's URL, such as https://sqs.eu-west-1.amazonaws.com/123456789012/events.");
  const endpoint = `${scheme}://${host.name.includes(':') ? `[${host.name}]` : host.name}${host.port ? `:${host.port}` : ''}`;
  const url = `${endpoint}/${path}`;
  const deadLetterUrl = /^[\w-]+(?:\.fifo)?$/.test(deadLetter) ? url.replace(/[^/]+$/, deadLetter) : deadLetter;
  if (!deadLetterUrl.startsWith(`${endpoint}/`))
    throw wrongDeadLetter('expected the name or URL of a queue in the same region.');
  checkApart(url, deadLetterUrl);
  const [, named, legacy] = AWS_HOST.exec(host.name) ?? [];
  const region = named ?? legacy ?? (process.env.AWS_REGION || process.env.AWS_DEFAULT_REGION || 'us-east-1');
  // The SDK would warn on standard error of the end of its support for a release of Node.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
  return {
    name: `sqs ${path}`,
    async connect(receiver) {
      const timeouts = { connectionTimeout: CONNECT_MS, socketTimeout: (WAIT_SECONDS + 10) * 1000 };
      const sqs = new SQS({ endpoint, region, requestHandler: timeouts });
      try {
        const visibilitySeconds = Math.max(await checkQueue(sqs, url, wrongSource), LEAST_VISIBILITY_SECONDS);
        await checkQueue(sqs, deadLetterUrl, wrongDeadLetter);
        return new SqsConnection(sqs, { url, deadLetterUrl, visibilitySeconds }, receiver);
      } catch (error) {
        sqs.destroy();
        throw error;
      }
    },
  };
}
