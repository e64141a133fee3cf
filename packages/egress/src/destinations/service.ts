import { maskEchoes, tracesOf } from '@hookline/runtime';
import { Failure, type Destination, type Message, type Outcome, type ServiceAddress } from './destination.ts';

/** A message whose `headers` are the service's attributes, and whose steps share one `deadline`. */
export type ServiceMessage = Message & { deadline: number };

/** Ends once the service has confirmed the message, and throws a `Failure` if it has not. */
type Deliver = (message: ServiceMessage, address: ServiceAddress) => Promise<{ status: number } | void>;

const MAX_REASON_LENGTH = 300;

/** A service's own words, fit to be stored. After its first line, AWS repeats the request with its credentials. */
export function quoted(reason: string, secrets: (string | undefined)[]): string {
  const line = Buffer.from(reason.trim().split('\n', 1)[0] ?? '');
  const traces = tracesOf(...secrets.map((secret = '') => Buffer.from(secret).toString('latin1')));
  const masked = String(maskEchoes(line, traces)).replace(/\p{Cc}/gu, ' ');
  return masked.slice(0, MAX_REASON_LENGTH).replace(/[.\s]*$/, '.');
}

function attributesOf({ headers, keepsCase }: Message): Record<string, string> {
  const kept = Object.entries(headers).filter(([name]) => name.toLowerCase() !== 'user-agent');
  return Object.fromEntries(kept.map(([name, value]) => [keepsCase ? name : name.toLowerCase(), value]));
}

/** What all queues and buckets have in common. An answer's body is not kept, since it may repeat credentials. */
export function serviceDestination(deliver: Deliver, close?: () => void): Destination {
  async function send(message: Message, address: ServiceAddress): Promise<Outcome> {
    const headers = attributesOf(message);
    const exchange = { request: headers, response: undefined, truncated: false };
    const outcome = { status: null, body: null, retryAfter: undefined, error: null };
    try {
      const confirmed = await deliver(
        { ...message, headers, deadline: performance.now() + message.timeoutMs },
        address,
      );
      return { ...outcome, status: confirmed?.status ?? null, ...(message.wantsExchange && { exchange }) };
    } catch (failure) {
      if (!(failure instanceof Failure)) throw failure;
      return { ...outcome, ...failure.facts, error: failure.error, exchange };
    }
  }
  return { send, close };
}
