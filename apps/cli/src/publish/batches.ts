import { LIMITS, toJson, type NewEvent } from '@hookline/contract';
import { within } from '@hookline/runtime';
import type { Line } from '../input/json-lines.ts';

export interface Entry extends Pick<Line, 'number' | 'offset'> {
  event: NewEvent;
  /** Otherwise its idempotency key comes from its content. */
  hasOwnKey: boolean;
}

const EMPTY_BATCH_BYTES = toJson({ events: [] }).length;
/** A pipe that has gone quiet must not hold back the events it has given. */
const QUIET_MS = 200;

/** As large as the API allows. If `entries` throws, those before the fault are given first. */
export async function* batchesOf(entries: AsyncIterator<Entry>): AsyncGenerator<Entry[]> {
  const batch: Entry[] = [];
  let bytes = EMPTY_BATCH_BYTES;
  function* flush(): Generator<Entry[]> {
    bytes = EMPTY_BATCH_BYTES;
    if (batch.length > 0) yield batch.splice(0);
  }

  for (;;) {
    const next = entries.next().catch((fault: unknown) => ({ fault }));
    if (!(await within(QUIET_MS, next))) yield* flush();
    const result = await next;
    if ('fault' in result || result.done) {
      yield* flush();
      if ('fault' in result) throw result.fault;
      return;
    }
    const size = Buffer.byteLength(toJson(result.value.event)) + 1;
    if (batch.length === LIMITS.batchEvents || bytes + size > LIMITS.batchBytes) yield* flush();
    batch.push(result.value);
    bytes += size;
  }
}
