import { invalid, notFound } from '@hookline/contract';
import { shapesBefore, type EventTypeRow, type Shape } from '@hookline/db';
import type { Context } from '../context.ts';
import { compileSchema } from './json-schema.ts';

/** `schema`, `example` and `before` are JSON text, which is stored as given. */
export type TypeDefinition = Omit<EventTypeRow, 'updatedAt'>;

function checkShape({ schema, example }: Shape, prefix: string): void {
  const fitsSchema = schema === null ? undefined : compileSchema(schema, `${prefix}schema`);
  const fault = example === null ? undefined : fitsSchema?.(JSON.parse(example), 'example');
  if (fault) throw invalid(`${prefix}example`, `does not fit the schema (${fault})`);
}

export function checkDefinition(type: TypeDefinition): void {
  checkShape(type, '');
  for (const [date, shape] of Object.entries(shapesBefore(type))) checkShape(shape, `before.${date}.`);
}

/** Adds a type to the catalogue, or replaces it. */
export function putEventType({ db, clock }: Context, type: TypeDefinition): Promise<EventTypeRow> {
  checkDefinition(type);
  const row = { ...type, updatedAt: clock.now() };
  return db.models((m) => m.eventType.upsert({ where: { name: row.name }, create: row, update: row }));
}

export async function removeEventType({ db }: Context, name: string): Promise<void> {
  const { count } = await db.models((m) => m.eventType.deleteMany({ where: { name } }));
  if (count === 0) throw notFound('event type', name);
}
