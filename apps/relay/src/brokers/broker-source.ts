// Makes any broker a source. Messages are received into an inbox, from which the relay takes them as it takes rows from
// the outbox, and each is acknowledged only when it leaves the inbox. So the inbox can be dropped at any moment: the
// broker delivers its messages again, and Hookline recognises by their keys those that it has already.
import { setTimeout as sleep } from 'node:timers/promises';
import { ApiError, type NewEvent } from '@hookline/contract';
import { errorMessage, SetupError, throttledWarning, within, type Logger } from '@hookline/runtime';
import type { Template } from '@hookline/signing/formats';
import { inAscii, type Counts, type Refusal, type Source } from '../source.ts';
import { CONNECT_MS, type Broker, type Connection, type Receiver } from './broker.ts';
import { Inbox, type Held } from './inbox.ts';
import { eventOfMessage } from './message-event.ts';

const PAUSE_MS = 1000;
const DEAD_LETTERS_AT_ONCE = 100;
const ERROR_LENGTH = 1000;

export interface BrokerParts {
  broker: Broker;
  template: Template | undefined;
  /** For messages that name none. Finding it may need the API. */
  findWorkspace: () => Promise<string | undefined>;
  logger: Logger;
  countFailure: () => void;
}

export class BrokerSource implements Source<Held> {
  readonly words = {
    server: 'broker',
    unreadable: 'cannot ask Hookline whose key this is',
    refused: 'messages were refused; their dead letters say why',
    gauge: {
      name: 'hookline_relay_messages',
      help: 'Messages that this relay has received, and not yet acknowledged.',
    },
  } as const;
  readonly #parts: BrokerParts;
  readonly #inbox = new Inbox();
  readonly #stopping = new AbortController();
  readonly #warnOf: Record<'broker' | 'acknowledging' | 'deadLetters', (error: unknown) => void>;
  readonly #running: Promise<void>;
  /** The first try, and then the latest that has ended. */
  #state: Promise<unknown> = Promise.resolve();
  #connection: Connection | undefined;
  #endConnection = (): void => {};
  #sendingDeadLetters: Promise<void> | undefined;
  #deadLetterFault: unknown;

  constructor(parts: BrokerParts) {
    this.#parts = parts;
    const warning = (message: string): ((error: unknown) => void) => {
      const warn = throttledWarning(parts.logger, message);
      return (error) => (parts.countFailure(), warn(error));
    };
    this.#warnOf = {
      broker: warning('cannot read from the broker, and will connect again'),
      acknowledging: warning('messages could not be acknowledged, so they may come again'),
      deadLetters: warning('dead letters could not be written, and will be tried again'),
    };
    this.#running = this.#stayConnected();
  }

  async checkUsable(): Promise<void> {
    await this.#state;
    if (this.#deadLetterFault && this.#inbox.refused.size > 0) throw new Error(errorMessage(this.#deadLetterFault));
  }

  async workspacesAfter(after: string, limit: number): Promise<string[]> {
    const { broker, template, findWorkspace } = this.#parts;
    const reading = { source: broker.name, template, workspaceId: await findWorkspace() };
    const workspaces = this.#inbox.sort((message) => eventOfMessage(message, reading));
    return workspaces.filter((workspace) => workspace > after).slice(0, limit);
  }

  async oldest(workspaces: string[], limit: number): Promise<Held[]> {
    return this.#inbox.oldest(workspaces, limit);
  }

  eventOf({ event }: Held): NewEvent {
    if (event instanceof ApiError) throw event;
    return event;
  }

  async remove(items: Held[]): Promise<number> {
    const messages = items.filter((held) => this.#inbox.remove(held)).map(({ message }) => message);
    if (messages.length > 0) await this.#connection?.acknowledge(messages).catch(this.#warnOf.acknowledging);
    return messages.length;
  }

  /** The dead letters are written meanwhile, so a topic or queue that does not take them holds up no other message. */
  async refuse(refusals: Refusal<Held>[]): Promise<number> {
    const { length } = refusals.filter(({ item, error }) =>
      this.#inbox.refuse(item, inAscii(error).slice(0, ERROR_LENGTH)),
    );
    if (length > 0) this.#sendingDeadLetters ??= this.#sendDeadLetters();
    return length;
  }

  async count(): Promise<Counts> {
    return this.#inbox.counts;
  }

  async close(): Promise<void> {
    this.#stopping.abort();
    await within(CONNECT_MS, Promise.resolve(this.#sendingDeadLetters));
    this.#endConnection();
    await within(2 * CONNECT_MS, this.#running);
  }

  async #stayConnected(): Promise<void> {
    for (let isFirst = true; !this.#stopping.signal.aborted; isFirst = false) {
      await this.#useOneConnection(isFirst);
      await this.#pause();
    }
  }

  async #useOneConnection(isFirst: boolean): Promise<void> {
    const { broker, logger } = this.#parts;
    let isOver = false;
    const ended = new Promise<void>((resolve) => {
      this.#endConnection = () => {
        [isOver, this.#connection] = [true, undefined];
        this.#inbox.clear();
        resolve();
      };
    });
    const receiver: Receiver = {
      take: (message) => (isOver ? undefined : this.#inbox.add(message)),
      hasRoom: () => isOver || this.#inbox.hasRoom,
      forgetAll: () => (isOver ? undefined : this.#inbox.clear()),
      warn: (problem) => logger.warn(problem),
      fail: (error) => {
        if (isOver) return;
        this.#endConnection();
        this.#state = Promise.reject(error as Error);
        this.#state.catch(() => {});
        // The start-up check tells of a wrong setting, in plain words.
        if (!(isFirst && error instanceof SetupError)) this.#warnOf.broker(error);
      },
    };
    const connecting = broker.connect(receiver);
    if (isFirst) this.#state = connecting;
    const connection = await connecting.catch((error: unknown) => receiver.fail(error));
    if (!connection) return;
    if (!isOver) [this.#connection, this.#state] = [connection, connecting];
    if (!isOver && !isFirst) logger.info('connected to the broker again');
    await ended;
    await within(
      CONNECT_MS,
      connection.close().catch(() => {}),
    );
  }

  async #sendDeadLetters(): Promise<void> {
    const { refused } = this.#inbox;
    do {
      let fault: unknown;
      const some = [...refused].slice(0, DEAD_LETTERS_AT_ONCE);
      const sent = await Promise.all(
        some.map(async ([held, error]) => {
          try {
            if (!this.#connection) throw new Error('There is no connection.');
            await this.#connection.deadLetter(held.message, error);
            return [held];
          } catch (cause) {
            fault = cause;
            // To the back, so that one which is never taken is not in the others' way.
            if (refused.delete(held)) refused.set(held, error);
            return [];
          }
        }),
      );
      await this.remove(sent.flat());
      this.#deadLetterFault = fault;
      if (fault === undefined) continue;
      this.#warnOf.deadLetters(fault);
      if (this.#stopping.signal.aborted) break;
      await this.#pause();
    } while (refused.size > 0);
    this.#sendingDeadLetters = undefined;
  }

  #pause(): Promise<void> {
    return sleep(PAUSE_MS, undefined, { signal: this.#stopping.signal }).catch(() => {});
  }
}
