// A payload version is a UTC day, as `2027-03-01`, so versions compare as text. What is filed under a date, be it an
// event's data or a type's schema, is for the readers whose version is before that date.
import { invalid } from './errors.ts';
import type { RawJson } from './json-text.ts';

export const MAX_PAYLOAD_DATES = 8;

export const dayOf = (time: Date): string => time.toISOString().slice(0, 10);

/** The earliest of the dates that is later than `version`. Without one, the reader gets the present shape. */
export function dateForVersion(dates: Iterable<string>, version: string): string | undefined {
  let earliest: string | undefined;
  for (const date of dates) if (date > version && (earliest === undefined || date < earliest)) earliest = date;
  return earliest;
}

/** The schema and the example of a type, as a reader of that version knows them. */
export function shapeAt<Shape>(type: Shape & { before: Record<string, Shape> | null }, version: string): Shape {
  const date = dateForVersion(Object.keys(type.before ?? {}), version);
  return date === undefined ? type : (type.before?.[date] as Shape);
}

/** A reader cannot be ready for a shape whose date has not come. */
export function checkPayloadVersion(version: string | null | undefined, now: Date): void {
  if (version && version > dayOf(now))
    throw invalid('payload_version', `${version} is in the future; the latest is today's date in UTC, ${dayOf(now)}`);
}

/** The version by which an endpoint reads events. */
export function versionOf(endpoint: { payloadVersion: string | null }, workspace: { payloadVersion: string }): string {
  return endpoint.payloadVersion ?? workspace.payloadVersion;
}

/** A `data_before` as it was written. The client sends it so, and the API checks it. */
export const rawEntries = (json: RawJson): Record<string, RawJson> => json as unknown as Record<string, RawJson>;
