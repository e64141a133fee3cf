// Anyone may ask for the guide and the reference, with no key. Reading a large catalogue and writing it out would hold up
// every publisher of this process, so each is done once for a revision of the catalogue, and the writing in slices.
import { hash } from 'node:crypto';
import { listEventTypes, readCatalogueRevision, type EventTypeRow, type Sql } from '@hookline/db/reads';
import { inSlices, type Sliced } from '@hookline/runtime';
import type { Response } from 'express';
import { LRUCache } from 'lru-cache';

export interface StoredCatalogue {
  revision: string;
  types: EventTypeRow[];
}

export interface Document {
  mediaType: string;
  /** As JSON, it differs whenever the text would. */
  source: unknown;
  write(): Sliced<string>;
}

const CACHED_BYTES = 64 * 1024 * 1024;

export function* mapInSlices<Item, Result>(items: Iterable<Item>, convert: (item: Item) => Result): Sliced<Result[]> {
  const results: Result[] = [];
  for (const item of items) {
    results.push(convert(item));
    yield;
  }
  return results;
}

export class Documents {
  // As bytes, which all slow readers of a document share.
  readonly #written = new LRUCache<string, Buffer>({ maxSize: CACHED_BYTES, sizeCalculation: ({ length }) => length });
  #loaded: { revision: string; types: Promise<EventTypeRow[]> } | undefined;
  #lastWrite: Promise<unknown> = Promise.resolve();

  constructor(private readonly db: Sql) {}

  async readCatalogue(): Promise<StoredCatalogue> {
    const revision = await readCatalogueRevision(this.db);
    if (this.#loaded?.revision !== revision) {
      this.#loaded = { revision, types: listEventTypes(this.db, {}) };
      this.#loaded.types.catch(() => (this.#loaded = undefined));
    }
    return { revision, types: await this.#loaded.types };
  }

  async send(response: Response, document: Document): Promise<void> {
    const key = hash('sha256', JSON.stringify([document.mediaType, document.source]));
    const bytes = this.#written.get(key) ?? (await this.#write(key, document));
    response
      .set({ 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' })
      .type(`${document.mediaType}; charset=utf-8`)
      .send(bytes);
  }

  /** One at a time, which bounds the memory, and lets those who ask together share the result. */
  #write(key: string, document: Document): Promise<Buffer> {
    const writing = this.#lastWrite.then(async () => {
      const bytes = this.#written.get(key) ?? Buffer.from(await inSlices(this.db.owner ?? '', document.write()));
      this.#written.set(key, bytes);
      return bytes;
    });
    this.#lastWrite = writing.catch(() => {});
    return writing;
  }
}
