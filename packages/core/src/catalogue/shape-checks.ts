// Which of an event's shapes must fit which of its type's schemas.
import { ApiError } from '@hookline/contract';
import { entriesOf, shapesBefore, type EventTypeRow, type Payloads } from '@hookline/db';
import type { DataToCheck, SchemaChecks } from './schema-checks.ts';

export interface Schemas {
  present: string | null;
  /** By date, earliest first. */
  before: [date: string, schema: string][];
}

export interface EventToCheck extends Payloads {
  workspaceKey: number;
  type: string;
  /** Starts a message about it. */
  field: string;
}

interface ShapeCheck<Event> extends DataToCheck {
  event: Event;
  /** Follows the schema's name in a message. */
  remark: string;
}

export function schemasOf(type: Pick<EventTypeRow, 'schema' | 'before'>): Schemas {
  const before = Object.entries(shapesBefore(type)).map(([date, { schema }]): [string, string] => [
    date,
    schema ?? 'true',
  ]);
  return { present: type.schema, before };
}

function checksOf<Event extends EventToCheck>(event: Event, { present, before }: Schemas): ShapeCheck<Event>[] {
  const { workspaceKey, data, field } = event;
  const ofData =
    present === null ? [] : [{ event, workspaceKey, schema: present, data, field: `${field}data`, remark: '' }];
  if (before.length === 0) return ofData;
  const entries = entriesOf(event.dataBefore);
  const dates = [...entries.keys()];
  const checks: ShapeCheck<Event>[] = [];
  let previous = '';
  for (const [date, schema] of before) {
    const check = { event, workspaceKey, schema, remark: ` before ${date}` };
    // The readers whose version lies between the two dates get an entry from there, or else the next one, or else `data`.
    const next = dates.find((each) => each >= date);
    for (const each of dates.filter((given) => given > previous && (given < date || given === next)))
      checks.push({ ...check, data: entries.get(each) as Buffer, field: `${field}data_before.${each}` });
    const advice = `. Readers from before that date would get this; give their shape in data_before.${date}`;
    if (next === undefined) checks.push({ ...check, data, field: `${field}data`, remark: check.remark + advice });
    previous = date;
  }
  // An application that does not know of the latest change yet sends the old shape to all, which keeps working.
  return entries.has(previous) ? [...ofData, ...checks] : checks;
}

/** Gives the first objection to each event that has one. */
export async function findMismatches<Event extends EventToCheck>(
  threads: SchemaChecks,
  events: Event[],
  schemasFor: (event: Event) => Schemas | undefined,
): Promise<Map<Event, ApiError>> {
  const checks: ShapeCheck<Event>[] = [];
  for (const event of events) {
    const schemas = schemasFor(event);
    if (schemas) checks.push(...checksOf(event, schemas));
  }
  const mismatches = new Map<Event, ApiError>();
  if (checks.length === 0) return mismatches;
  const faults = await threads.check(checks);
  checks.forEach(({ event, field, remark }, index) => {
    if (!faults[index] || mismatches.has(event)) return;
    const message = `${faults[index]}, by the schema of ${event.type}${remark}`;
    mismatches.set(event, new ApiError('SCHEMA_MISMATCH', message, field));
  });
  return mismatches;
}
