import { matchesWorkspace, memberOf, membersOf, shapeAt } from '@hookline/contract';
import type { Sql } from '../database.ts';
import type { EventType } from '../generated/client.ts';
import { statement } from '../statement.ts';

export type EventTypeRow = EventType;

/** A type's schema and example, as JSON text. */
export type Shape = Pick<EventType, 'schema' | 'example'>;

/** Whether the type is in a workspace's catalogue; or with no workspace, in the documents that need no key. */
export function isSeenBy({ workspaces }: Pick<EventType, 'workspaces'>, workspaceId: string | undefined): boolean {
  return workspaces.length === 0 || (workspaceId !== undefined && matchesWorkspace(workspaces, workspaceId));
}

/** By date, earliest first. */
export function shapesBefore({ before }: Pick<EventType, 'before'>): Record<string, Shape> {
  const shapes = membersOf(before ?? '{}').map(({ key: date, text }) => {
    const [schema = null, example] = ['schema', 'example'].map((field) => memberOf(text, field)?.text);
    return [date, { schema, example: example === undefined || example === 'null' ? null : example }] as const;
  });
  return Object.fromEntries(shapes.sort(([a], [b]) => a.localeCompare(b)));
}

/** The type with the schema and the example that a reader of that payload version gets. */
export function typeAt(type: EventTypeRow, version: string): EventTypeRow {
  const { schema, example } = shapeAt<Shape>({ ...type, before: shapesBefore(type) }, version);
  return { ...type, schema, example };
}

const readRevision = statement<object, { revision: string | null }>(
  "SELECT md5(string_agg(name || ' ' || xmin::text, ' ' ORDER BY name)) AS revision FROM event_types",
  'prepared',
);

/** It changes whenever a type does, and costs far less than reading the schemas. */
export async function readCatalogueRevision(sql: Sql): Promise<string> {
  return (await readRevision.first(sql, {}))?.revision ?? '';
}

export const listEventTypes = statement<object, EventTypeRow>('SELECT * FROM event_types ORDER BY name');

export const loadEventTypes = statement<{ names: string[] }, EventTypeRow>(
  'SELECT * FROM event_types WHERE name = ANY($names) ORDER BY name',
);
