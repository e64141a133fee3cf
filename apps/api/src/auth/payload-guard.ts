import type { DeliveryError, PayloadPlaces } from '@hookline/contract';
import type { Context } from '@hookline/core';
import { payloadRead, recordPayloadReads } from '@hookline/core/audit';
import type { Response } from 'express';
import { LRUCache } from 'lru-cache';
import { actorOf, type Caller } from './caller.ts';

type Fields = Record<string, unknown>;

interface Holder {
  object: Fields;
  fields: string[];
  workspaceId: string | undefined;
}

interface Reading {
  context: Context;
  caller: Caller;
  workspace: { id: string } | undefined;
  response: Response;
}

/** The objects of an answer that have fields for payloads. In a list over many workspaces, each item names its own. */
function* holdersIn(value: unknown, places: PayloadPlaces, outerId: string | undefined): Generator<Holder> {
  for (const object of [value ?? []].flat() as Fields[]) {
    const workspaceId = (object.workspace_id as string | undefined) ?? outerId;
    if (places.fields.length > 0) yield { object, fields: places.fields, workspaceId };
    for (const [field, inner] of places.within) yield* holdersIn(object[field], inner, workspaceId);
  }
}

/** A queue's or bucket's refusal quotes its response, which may quote the payload. No other error has a receiver's words. */
export function withoutReason(code: string | null, message: string): string {
  return code === 'destination' ? 'The service did not take it. Its reason is hidden, as responses are.' : message;
}

/** Wherever an answer has a delivery's error. */
export function hideReasons(answer: unknown): void {
  for (const [field, value] of Object.entries(Object(answer) as Fields)) {
    if (typeof value !== 'object' || value === null) continue;
    const error = value as DeliveryError;
    if (field === 'error' || field === 'last_error') error.message = withoutReason(error.code, error.message);
    else hideReasons(value);
  }
}

/** Staff leave a trace, with the links that they make. Applications and customers, who read all day, leave none. */
function isStaff(caller: Caller): boolean {
  const role = caller.kind === 'admin' ? caller.role : caller.operatorRole;
  return Boolean(caller.sessionId) || role === 'read' || role === 'support';
}

/** Every answer that can hold a payload leaves through here. */
export class PayloadGuard {
  readonly #recorded = new LRUCache<string, true>({ max: 10_000 });

  /** Takes the payloads out of `answer`, or else records that they were read. If that fails, they are not given. */
  async pass(answer: unknown, places: PayloadPlaces, reading: Reading): Promise<void> {
    const holders = holdersIn(answer, places, reading.workspace?.id);
    if (!reading.caller.payloads) {
      for (const { object, fields } of holders) {
        for (const field of fields) if (object[field] !== undefined) object[field] = null;
        object.redacted = true;
      }
    } else if (isStaff(reading.caller)) {
      const given = [...holders].filter(({ object, fields }) =>
        fields.some((field) => (object[field] ?? null) !== null),
      );
      await this.#record(new Set(given.map(({ workspaceId }) => workspaceId as string)), reading);
    }
  }

  async #record(workspaceIds: Set<string>, { context, caller, response }: Reading): Promise<void> {
    const [actor, now] = [actorOf(caller), context.clock.now()];
    const reads = [...workspaceIds]
      .map((id) => payloadRead(actor, id, now))
      .filter(({ readKey }) => !this.#recorded.has(readKey));
    if (reads.length === 0) return;
    await recordPayloadReads(context.db, { actor, reads, requestId: response.locals.requestId }, now);
    for (const { readKey } of reads) this.#recorded.set(readKey, true);
  }
}
