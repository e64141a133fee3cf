import { ApiError } from '@hookline/contract';
import { listEventTypes, statement } from '@hookline/db';
import { LRUCache } from 'lru-cache';
import type { Context } from '../context.ts';
import type { Draft } from '../publishing/submission.ts';
import { SchemaChecks, type DataToCheck } from './schema-checks.ts';

/** The schema of each type, if it has one. */
type Entries = Map<string, string | null>;

// It changes whenever a row does, and costs far less than reading the schemas.
const readRevision = statement<object, { revision: string | null }>(
  "SELECT md5(string_agg(name || ' ' || xmin::text, ' ' ORDER BY name)) AS revision FROM event_types",
  'prepared',
);

/** The event types, at most a second old. */
export class Catalogue {
  readonly #context: Context;
  readonly #checks = new SchemaChecks();
  #current = this.#newCache();
  #loaded = { revision: '', entries: new Map() as Entries };

  constructor(context: Context) {
    this.#context = context;
  }

  /** Gives each draft that the catalogue objects to its `refusal`. */
  async review(drafts: Draft[]): Promise<void> {
    const entries = await this.#current.forceFetch('entries');
    const toCheck: (DataToCheck & { draft: Draft })[] = [];
    for (const draft of drafts) {
      const { workspaceKey, type, data, field } = draft;
      const schema = entries.get(type);
      if (schema) toCheck.push({ draft, workspaceKey, schema, data, field: `${field}data` });
      if (schema === undefined && this.#context.settings.HOOKLINE_STRICT_EVENT_TYPES) {
        draft.refusal = new ApiError(
          'UNKNOWN_EVENT_TYPE',
          `${field}type: ${type} is not in the catalogue. Add it with PUT /event-types/${type}.`,
          `${field}type`,
        );
      }
    }
    if (toCheck.length === 0) return;
    const faults = await this.#checks.check(toCheck);
    toCheck.forEach(({ draft, field }, index) => {
      const fault = faults[index];
      if (fault) draft.refusal = new ApiError('SCHEMA_MISMATCH', `${fault}, by the schema of ${draft.type}`, field);
    });
  }

  close(): Promise<void> {
    return this.#checks.close();
  }

  /** After a change in this process. Clearing the cache instead would fail those who wait for a load. */
  forget(): void {
    this.#current = this.#newCache();
  }

  #newCache(): LRUCache<'entries', Entries> {
    return new LRUCache({ max: 1, ttl: 1000, fetchMethod: () => this.#load() });
  }

  async #load(): Promise<Entries> {
    const { db } = this.#context;
    const revision = (await readRevision.first(db, {}))?.revision ?? '';
    if (revision === this.#loaded.revision) return this.#loaded.entries;
    const entries = new Map((await listEventTypes(db, {})).map(({ name, schema }) => [name, schema]));
    this.#loaded = { revision, entries };
    return entries;
  }
}
