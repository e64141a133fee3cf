import { invalid, notFound } from '@hookline/contract';
import type { EventTypeRow } from '@hookline/db';
import type { Context } from '../context.ts';
import { compileSchema } from './json-schema.ts';

/** Adds a type to the catalogue, or replaces it. `schema` and `example` are JSON text, which is stored as given. */
export function putEventType({ db, clock }: Context, type: Omit<EventTypeRow, 'updatedAt'>): Promise<EventTypeRow> {
  const fitsSchema = type.schema === null ? undefined : compileSchema(type.schema);
  const fault = type.example === null ? undefined : fitsSchema?.(JSON.parse(type.example), 'example');
  if (fault) throw invalid('example', `does not fit the schema (${fault})`);
  const row = { ...type, updatedAt: clock.now() };
  return db.models((m) => m.eventType.upsert({ where: { name: row.name }, create: row, update: row }));
}

export async function removeEventType({ db }: Context, name: string): Promise<void> {
  const { count } = await db.models((m) => m.eventType.deleteMany({ where: { name } }));
  if (count === 0) throw notFound('event type', name);
}
