import { createHash } from 'node:crypto';
import { ApiError } from '@hookline/contract';
import type { EventInsert, Payloads } from '@hookline/db';

/** 132 bits. Stored hashes may be longer. */
const HASH_CHARACTERS = 22;

/** Stored beside an idempotency key, so that a repeat is known even after the payload has been erased. */
export function hashData(idempotencyKey: string | null, { data, dataBefore }: Payloads): string | null {
  if (idempotencyKey === null) return null;
  const hash = createHash('sha256').update(data);
  // JSON has no NUL, so no `data` alone gives the same hash.
  if (dataBefore) hash.update('\0').update(dataBefore);
  return hash.digest('base64').slice(0, HASH_CHARACTERS);
}

/** An idempotency key is unique in its workspace. */
export function scopedKey(event: { workspaceKey: number; idempotencyKey: string | null }): string {
  return `${event.workspaceKey} ${event.idempotencyKey}`;
}

type Content = Pick<EventInsert, 'type' | 'dataHash'>;

/** Of two events with one key: a repeat has the same type, and the same bytes of data in every shape. */
export function isRepeatOf(event: Content, first: Content): boolean {
  return event.type === first.type && event.dataHash === first.dataHash?.slice(0, HASH_CHARACTERS);
}

export function idempotencyConflict(field: string): ApiError {
  return new ApiError(
    'IDEMPOTENCY_CONFLICT',
    `${field}idempotency_key: it was used for an event with another type or other data. Use a new key for a new event.`,
    `${field}idempotency_key`,
  );
}
