import { hash } from 'node:crypto';
import { listEventTypes, type EventTypeRow, type Sql } from '@hookline/db/reads';
import { Batcher } from '@hookline/runtime';
import { LRUCache } from 'lru-cache';

const KEPT_BYTES = 32 * 1024 * 1024;

export interface StoredTypes {
  types: EventTypeRow[];
  /** Changes whenever they do. */
  digest: string;
}

const digestOf = (value: unknown): string => hash('sha256', JSON.stringify(value));

/**
 * For documents that are written from the catalogue. Anyone may ask for them, and a large one takes long to write, on
 * the event loop that also accepts events. So requests share the reading, the writing and the bytes.
 */
export class Documents {
  readonly #reads: Batcher<void, StoredTypes>;
  readonly #written = new LRUCache<string, Buffer>({ maxSize: KEPT_BYTES, sizeCalculation: ({ length }) => length });

  constructor(db: Sql) {
    this.#reads = new Batcher({
      async run(waiting) {
        const types = await listEventTypes(db, {});
        return Array<StoredTypes>(waiting.length).fill({ types, digest: digestOf(types) });
      },
      maxWeight: Infinity,
    });
  }

  readCatalogue(): Promise<StoredTypes> {
    return this.#reads.add();
  }

  /** `source` is all that the text depends on, with the catalogue's digest for its types. */
  get(source: unknown, write: () => string): Buffer {
    const key = digestOf(source);
    const bytes = this.#written.get(key) ?? Buffer.from(write());
    this.#written.set(key, bytes);
    return bytes;
  }
}
