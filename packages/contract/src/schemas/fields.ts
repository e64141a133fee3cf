import { z } from 'zod';
import { LIMITS } from '../limits.ts';
import { MAX_PAYLOAD_DATES } from '../payload-versions.ts';

/** Postgres stores neither NUL nor half a surrogate pair. Lengths count characters, not UTF-16 units. */
export function text(min: number, max: number): z.ZodString {
  const fits = (value: string): boolean =>
    value.length <= max || (value.length <= 2 * max && Array.from(value).length <= max);
  return z
    .string()
    .refine((value) => value.length >= min && fits(value), `expected ${min} to ${max} characters`)
    .refine((value) => !value.includes('\0') && value.isWellFormed(), 'must not hold NUL or a lone surrogate')
    .meta({ minLength: min, maxLength: max });
}

export const typeName = z
  .string()
  .regex(/^[A-Za-z0-9_.:/-]{1,128}$/, 'expected 1 to 128 letters, digits or _ . : / -, such as invoice.paid');

export const typePattern = z
  .string()
  .regex(/^(?:[A-Za-z0-9_.:/-]{1,128}\*?|\*)$/, 'expected a type, a prefix such as invoice.*, or *');

export const workspaceId = z
  .string()
  .regex(/^[A-Za-z0-9_.:-]{1,128}$/, 'expected 1 to 128 letters, digits or _ . : -')
  .refine((id) => id !== '.' && id !== '..', 'must not be . or .., which a URL path cannot hold');

export const workspacePatterns = z
  .array(
    z.string().regex(/^(?:[A-Za-z0-9_.:-]{1,128}\*?|\*)$/, "expected a workspace's id, or a prefix such as test_*"),
  )
  .min(1, 'expected at least one id or prefix; leave it out for all workspaces')
  .max(1000);

export const emailAddress = z.email({ pattern: z.regexes.html5Email, error: 'expected one email address' }).max(254);

export const metadataField = z
  .record(text(1, 64), text(0, 500))
  .refine((pairs) => Object.keys(pairs).length <= 50, 'expected at most 50 pairs')
  .nullish()
  .describe('Up to 50 pairs of text, for your own use. A PATCH replaces them all.');

export const metadataSchema = z.record(z.string(), z.string());
export type Metadata = z.infer<typeof metadataSchema>;

export const anyJson = z.unknown().refine((value) => value !== undefined, 'required; any JSON value will do');

export const payloadVersion = z.iso.date('expected a date, such as 2027-03-01');

/** What is filed under the dates on which a payload has changed. */
export function byDate<Value extends z.ZodType>(value: Value): z.ZodRecord<typeof payloadVersion, Value> {
  return z
    .record(payloadVersion, value)
    .refine(
      (entries) => Object.keys(entries).length <= MAX_PAYLOAD_DATES,
      `expected at most ${MAX_PAYLOAD_DATES} dates`,
    );
}

export const redacted = z
  .literal(true)
  .optional()
  .describe('The caller has `payloads: false`, so payloads, responses and their headers are null.');

/** A time in an answer. */
export const timestamp = z.iso.datetime({ precision: 3 });

const LATEST_TIME = Date.parse('9999-12-31T23:59:59.999Z');
const isoTime = z.union([
  z.iso.datetime({ offset: true }),
  z.iso.datetime({ offset: true, precision: -1 }),
  z.iso.date(),
]);

/** As SQL, `date` and logs print a time. A "+" that is typed in a query string arrives as a space. */
const PRINTED_TIME = /^(.{10})[T ](\d\d:[\d:.]+)(?: ?(?:Z|UTC|GMT)| ?([+ -])(\d\d)(?::?(\d\d))?)$/i;

function toIso(value: string): string {
  const [, date, time, sign, hours = '00', minutes = '00'] = PRINTED_TIME.exec(value) ?? [];
  return date ? `${date}T${time}${sign === '-' ? '-' : '+'}${hours}:${minutes}` : value;
}

/** A time in a request. One without a zone is refused: it could mean any of them. */
export const instant = z
  .string()
  .describe('An ISO 8601 time with a zone, or a date (UTC).')
  .transform((value, context) => {
    const iso = toIso(value.trim());
    // Its zone can carry a time past the last that has a year of four digits.
    if (isoTime.safeParse(iso).success && iso >= '0002') return new Date(Math.min(Date.parse(iso), LATEST_TIME));
    context.addIssue('expected a time with a zone, such as 2026-05-27T10:10:00Z');
    return z.NEVER;
  });

export const pageQuery = {
  limit: z.coerce.number<number>().int().min(1).max(LIMITS.pageItems).default(50),
  cursor: z.string().max(1024).optional().describe('The `next_cursor` of the page before.'),
};

export const timeRangeQuery = {
  since: instant.optional().describe('From this time on.'),
  until: instant.optional().describe('Before this time.'),
};

export interface Page<Item> {
  data: Item[];
  next_cursor: string | null;
  has_more: boolean;
}

export const pageFields = { next_cursor: z.string().nullable(), has_more: z.boolean() };

export function pageOf<Item extends z.ZodType>(item: Item): z.ZodType<Page<z.output<Item>>> {
  return z.object({ data: z.array(item), ...pageFields });
}

export const errorSchema = z
  .object({
    error: z.object({
      code: z.string(),
      message: z.string(),
      request_id: z.string(),
      field: z.string().optional().describe('The first field at fault, such as `events[3].type`.'),
      index: z.int().optional().describe('In a refused batch, the position of the event at fault, from 0.'),
    }),
  })
  .meta({ id: 'Error' });

export const brandName = z.string().regex(/^[A-Za-z0-9-]{1,64}$/, 'expected 1 to 64 letters, digits or "-"');
