import { ApiError, type TypeCheck } from '@hookline/contract';
import { listEventTypes, readCatalogueRevision, type Sql } from '@hookline/db';
import { LRUCache } from 'lru-cache';
import type { Context } from '../context.ts';
import type { Draft } from '../publishing/submission.ts';
import { checkDefinition, type TypeDefinition } from './event-types.ts';
import { readLatestEvents } from './latest-events.ts';
import { SchemaChecks } from './schema-checks.ts';
import { findMismatches, schemasOf, type Schemas } from './shape-checks.ts';

/** By the type's name. */
type Entries = Map<string, Schemas>;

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
    for (const draft of this.#context.settings.HOOKLINE_STRICT_EVENT_TYPES ? drafts : []) {
      const { type, field } = draft;
      if (entries.has(type)) continue;
      draft.refusal = new ApiError(
        'UNKNOWN_EVENT_TYPE',
        `${field}type: ${type} is not in the catalogue. Add it with PUT /event-types/${type}.`,
        `${field}type`,
      );
    }
    for (const [draft, refusal] of await findMismatches(this.#checks, drafts, ({ type }) => entries.get(type)))
      draft.refusal = refusal;
  }

  /** Throws as putting the definition would. Otherwise it says which of the type's latest events it would have refused. */
  async tryOut(sql: Sql, definition: TypeDefinition): Promise<TypeCheck> {
    checkDefinition(definition);
    const schemas = schemasOf(definition);
    // A slow check must not count against the event's own workspace, so it is made for none.
    const common = { workspaceKey: 0, type: definition.name, field: '' };
    const events = (await readLatestEvents(sql, definition.name)).map((event) => ({ ...event, ...common }));
    const refused = [...(await findMismatches(this.#checks, events, () => schemas))];
    const examples = refused
      .slice(0, 3)
      .map(([{ id, workspaceId }, { message }]) => ({ event_id: id, workspace_id: workspaceId, message }));
    return { checked: events.length, refused: refused.length, examples };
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
    const revision = await readCatalogueRevision(db);
    if (revision === this.#loaded.revision) return this.#loaded.entries;
    const entries = new Map((await listEventTypes(db, {})).map((type) => [type.name, schemasOf(type)]));
    this.#loaded = { revision, entries };
    return entries;
  }
}
