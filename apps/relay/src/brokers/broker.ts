// What a kind of broker has to provide. Waiting, order, retries and reconnecting are the same for all.
import { SetupError } from '@hookline/runtime';

export interface Message {
  /** For the log. */
  id: string;
  body: Buffer;
  /** The broker's identity for it, and its timestamp: the same each time that it is delivered. */
  identity: string | undefined;
}

/** The relay's side of one connection. */
export interface Receiver {
  /** In the broker's order. */
  take(message: Message): void;
  hasRoom(): boolean;
  /** The broker has taken back all that was not acknowledged, and will deliver it again. */
  forgetAll(): void;
  /** The connection is of no more use. It is closed, and another is opened. */
  fail(error: unknown): void;
  warn(problem: string): void;
}

export interface Connection<Own extends Message = Message> {
  acknowledge(messages: Own[]): Promise<void>;
  /** Ends once the broker has confirmed the copy. */
  deadLetter(message: Own, error: string): Promise<void>;
  /** Gives back what was not acknowledged. */
  close(): Promise<void>;
}

export interface Broker {
  /** Part of each derived idempotency key. It names no host or user, since those may differ for one and the same queue. */
  name: string;
  /** Throws a `SetupError` for a wrong name, password or right. */
  connect(receiver: Receiver): Promise<Connection>;
}

/** The header or attribute in which a dead letter has its error. */
export const ERROR_HEADER = 'hookline-error';
export const CONNECT_MS = 5000;
/** How often a broker that waits for room looks again. */
export const ROOM_MS = 20;

export const wrongSource = (problem: string): SetupError =>
  new SetupError(`--source or HOOKLINE_RELAY_SOURCE: ${problem}`);
export const wrongDeadLetter = (problem: string): SetupError =>
  new SetupError(`--dead-letter or HOOKLINE_RELAY_DEAD_LETTER: ${problem}`);

export function checkApart(source: string, deadLetter: string): void {
  if (source === deadLetter) throw wrongDeadLetter('this is the source itself, so refused messages would come again.');
}
