import { createHash } from 'node:crypto';
import { toJson, type NewEvent } from '@hookline/contract';

/**
 * Gives a function that derives an idempotency key from an event and the number of equal ones before it. Its place in
 * the file plays no part, so lines can be mended, added or removed between runs.
 */
export function createKeyMaker(label: string): (event: NewEvent) => string {
  // One map holds 16 million entries at most. Two events that share a counter still get different keys.
  const counters: Map<number, number>[] = [];
  return ({ type, data, data_before, resource_id, ordering_key, workspace_id }) => {
    const digest = createHash('sha256')
      .update(
        toJson([label, type, data, resource_id, ordering_key, workspace_id, ...(data_before ? [data_before] : [])]),
      )
      .digest();
    const counter = (counters[digest.readUInt8(6)] ??= new Map());
    const slot = digest.readUIntBE(0, 6);
    const count = (counter.get(slot) ?? 0) + 1;
    counter.set(slot, count);
    return `line:${digest.toString('base64url', 0, 18)}:${count}`;
  };
}
