import type { IncomingMessage } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { LIMITS } from '@hookline/contract';
import {
  SignatureError,
  verify,
  type Format,
  type FormatDefinition,
  type Verified,
  type VerifyOptions,
} from '@hookline/signing';
import { note } from '../terminal/print.ts';
import { forward, type Reply } from './forward.ts';
import { show } from './show.ts';

type AnyFormat = Format | FormatDefinition;

export interface Behaviour {
  forwardTo?: string;
  /** How many attempts of each delivery to fail; `true` is all of them. */
  fail?: number | true;
  failStatus: number;
  json?: boolean;
}

/** Gives the function that verifies, prints and answers one request. */
export function createReceiver(
  options: VerifyOptions<AnyFormat>,
  { forwardTo, fail = 0, failStatus, json }: Behaviour,
): (request: IncomingMessage) => Promise<Reply> {
  const failures = new Map<string, number>();

  function shouldFail({ deliveryId, eventId, body }: Verified<AnyFormat>): boolean {
    if (fail === true) return true;
    const id = deliveryId ?? eventId ?? body;
    const count = (failures.get(id) ?? 0) + 1;
    if (count <= fail) failures.set(id, count);
    else failures.delete(id);
    return count <= fail;
  }

  return async (request) => {
    if (request.method !== 'POST') return { status: 405, text: 'This is hookline listen. It takes signed POSTs.' };
    if (!(Number(request.headers['content-length']) <= LIMITS.bodyBytes))
      return { status: 413, text: 'A delivery has a Content-Length, and a smaller one.' };
    const body = await buffer(request);
    let verified: Verified<AnyFormat>;
    try {
      verified = verify(body, request.headers, options);
    } catch (error) {
      if (!(error instanceof SignatureError)) throw error;
      note(`Refused a request: ${error.message}`);
      return { status: 400, text: error.message };
    }
    let reply: Reply = { status: 200, text: 'Verified.' };
    if (shouldFail(verified)) reply = { status: failStatus, text: 'Failed on purpose.', remark: 'on purpose' };
    else if (forwardTo) reply = await forward(forwardTo, request.headers, body);
    show({ ...verified, headers: request.headers, result: `verified, answered ${reply.status}` }, reply, json);
    return reply;
  };
}
