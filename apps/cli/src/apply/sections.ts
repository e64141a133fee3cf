// What `apply` does with each kind of definition. A definition is JSON text all the way.
import type { Arguments, Hookline, TypeCheck } from '@hookline/client';
import {
  formatName,
  memberOf,
  membersOf,
  putEventTypeSchema,
  putFormatSchema,
  RawJson,
  toJson,
  typeName,
  validate,
  type Page,
} from '@hookline/contract';
import type { Section } from './definitions-file.ts';
import { differences } from './differences.ts';

export interface Checked {
  /** Comparable with what `readStored` gives. */
  definition: string;
  latestEvents?: TypeCheck;
}

/** The checks throw the refusal that the change would get, and change nothing. */
interface Rules {
  noun: string;
  /** By name. */
  readStored(client: Hookline): Promise<Map<string, string>>;
  check(client: Hookline, name: string, written: string, stored: string | undefined): Promise<Checked>;
  checkRemoval?(client: Hookline, name: string): Promise<unknown>;
  put(client: Hookline, name: string, definition: string): Promise<unknown>;
  remove(client: Hookline, name: string): Promise<unknown>;
}

type TypeBody = Arguments<'PUT /event-types/{name}'>['body'];
type FormatBody = Arguments<'PUT /formats/{name}'>['body'];

const typeBody = (json: string): TypeBody => new RawJson(json) as unknown as TypeBody;
const formatBody = (json: string): FormatBody => new RawJson(json) as unknown as FormatBody;
const textAt = (json: string, key: string): string => memberOf(json, key)?.text ?? 'null';

async function readAll(client: Hookline, list: 'GET /event-types' | 'GET /formats'): Promise<[string, string][]> {
  const items: [name: string, json: string][] = [];
  for (let cursor: string | undefined; ;) {
    const page = await client.requestText(list, { query: { limit: 500, cursor } });
    for (const { text } of membersOf(textAt(page, 'data')))
      items.push([JSON.parse(textAt(text, 'name')) as string, text]);
    const { has_more, next_cursor } = JSON.parse(page) as Page<unknown>;
    if (!has_more) return items;
    cursor = next_cursor ?? undefined;
  }
}

/** With every field, in one order. */
function wholeType(json: string): string {
  const { description, workspaces, deprecated = false } = JSON.parse(json) as TypeBody;
  const shapeOf = (text: string): object => ({
    schema: new RawJson(textAt(text, 'schema')),
    example: new RawJson(textAt(text, 'example')),
  });
  const dates = membersOf(textAt(json, 'before')).sort((a, b) => a.key.localeCompare(b.key));
  const before = dates.length > 0 ? Object.fromEntries(dates.map(({ key, text }) => [key, shapeOf(text)])) : null;
  return toJson({
    description,
    ...shapeOf(json),
    before,
    workspaces: workspaces ? [...new Set(workspaces)] : null,
    deprecated,
  });
}

export const RULES: Record<Section, Rules> = {
  event_types: {
    noun: 'event type',
    readStored: async (client) =>
      new Map((await readAll(client, 'GET /event-types')).map(([name, json]) => [name, wholeType(json)])),
    async check(client, name, written, stored) {
      validate(typeName, name, 'name');
      validate(putEventTypeSchema, JSON.parse(written), 'definition');
      const definition = wholeType(written);
      const changed = stored === undefined ? undefined : differences(stored, definition);
      if (changed?.length === 0) return { definition };
      const latestEvents = await client.request('POST /event-types/{name}/check', {
        params: { name },
        body: typeBody(definition),
      });
      const hasNewSchema = changed?.some(({ field }) => /^(schema|before)\b/.test(field)) ?? true;
      return { definition, latestEvents: hasNewSchema ? latestEvents : undefined };
    },
    put: (client, name, json) => client.request('PUT /event-types/{name}', { params: { name }, body: typeBody(json) }),
    remove: (client, name) => client.request('DELETE /event-types/{name}', { params: { name } }),
  },

  formats: {
    noun: 'format',
    readStored: async (client) =>
      new Map((await readAll(client, 'GET /formats')).filter(([, json]) => textAt(json, 'built_in') === 'false')),
    async check(client, name, written) {
      validate(formatName, name, 'name');
      validate(putFormatSchema, JSON.parse(written), 'definition');
      const answer = await client.requestText('POST /formats/{name}/check', {
        params: { name },
        body: { definition: formatBody(written) },
      });
      return { definition: textAt(answer, 'format') };
    },
    checkRemoval: (client, name) =>
      client.request('POST /formats/{name}/check', { params: { name }, body: { definition: null } }),
    put: (client, name, json) => client.request('PUT /formats/{name}', { params: { name }, body: formatBody(json) }),
    remove: (client, name) => client.request('DELETE /formats/{name}', { params: { name } }),
  },
};
