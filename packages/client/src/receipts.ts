// A caller forgets an event once it is published. So a success counts only with a receipt for each event: a gateway's
// default route, or another service at the same address, may answer 200 as well.
import type { Receipt } from './api-types.ts';
import { HooklineError } from './transport.ts';

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function isReceipt(value: unknown): value is Receipt {
  const { id, delivery_count } = (value ?? {}) as Partial<Receipt>;
  return typeof id === 'string' && typeof delivery_count === 'number';
}

const noReceipt = (): HooklineError =>
  new HooklineError('BAD_ANSWER', 'The server answered with no receipt, and not as Hookline does. Check the URL.');

export function receiptIn(text: string): Receipt {
  const answer = parse(text);
  if (isReceipt(answer)) return answer;
  throw noReceipt();
}

export function receiptsIn(text: string, count: number): Receipt[] {
  const { data } = (parse(text) ?? {}) as { data?: unknown };
  if (Array.isArray(data) && data.length === count && data.every(isReceipt)) return data;
  throw noReceipt();
}

/** The positions of the repeats, without those that are younger than `ownMs` by the server's clock. */
export function repeatsIn(text: string, ownMs: number | undefined): number[] {
  const { data, repeats, answered_at } = parse(text) as { data: Receipt[]; repeats?: number[]; answered_at: string };
  if (!repeats)
    throw new HooklineError('BAD_ANSWER', 'The server took the batch, but is too old to name its repeats. Upgrade it.');
  const ownSince = ownMs === undefined ? Infinity : Date.parse(answered_at) - ownMs;
  return repeats.filter((index) => Date.parse((data[index] as Receipt).created_at) < ownSince);
}
