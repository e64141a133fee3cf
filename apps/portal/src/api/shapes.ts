import type { EventType } from '@hookline/client';
import { membersOf, shapeAt } from '@hookline/contract';
import { exactField, parseExact, type Exact } from './exact.ts';

export type Shape = Exact<Pick<EventType, 'schema' | 'example'>>;

/** The schema and the example that a reader of that payload version gets. */
export function shapeOf(type: Exact<EventType>, version: string): Shape {
  const before = membersOf(exactField(type, 'before') ?? '{}').map(
    ({ key, text }) => [key, parseExact<Shape>(text)] as const,
  );
  return shapeAt<Shape>({ ...type, before: Object.fromEntries(before) }, version);
}

export const datesOf = (type: EventType): string[] => Object.keys(type.before ?? {});

/** The dates on which any of the types changes its shape, earliest first. */
export function changeDates(types: EventType[]): string[] {
  return [...new Set(types.flatMap(datesOf))].sort();
}
