// Turns a request's bytes into the value that its route validates. The bytes are scanned first, in slices, and only a
// bounded number of values is ever built. An event's `data` is not parsed at all: it stays the bytes that were sent.
import { isUtf8 } from 'node:buffer';
import {
  ApiError,
  invalid,
  JsonSyntaxError,
  LIMITS,
  MAX_PAYLOAD_DATES,
  outlineJson,
  payloadVersion,
  validate,
  type Member,
  type Outline,
  type Route,
} from '@hookline/contract';
import { inSlices, type Sliced } from '@hookline/runtime';

/** A field of the body, as it was written. */
export interface RawField extends Member {
  /** Levels of nesting: 0 for a scalar. */
  depth: number;
}

export interface JsonBody {
  value: unknown;
  /** The body's fields as they were written, but for one that holds events' data. */
  rawFields: Map<string, RawField>;
}

/** What a parsed body has at its route's `payloadAt`. */
export interface Payload {
  bytes: Buffer;
  depth: number;
}

const EDGE_BYTES = 1024;

const notJson = (problem: string): ApiError =>
  new ApiError('INVALID_JSON', `body: ${problem}. Send one JSON object, encoded as UTF-8.`);

/** Drops a byte order mark, and the kinds of white space around the body that JSON itself does not allow. */
function trimmed(bytes: Buffer): Buffer {
  if (bytes[0] === 0x7b && bytes.at(-1) === 0x7d) return bytes;
  const head = bytes.toString('utf8', 0, EDGE_BYTES);
  const tail = bytes.subarray(-EDGE_BYTES).toString();
  const before = Buffer.byteLength(head.slice(0, head.length - head.trimStart().length));
  const after = Buffer.byteLength(tail.slice(tail.trimEnd().length));
  const rest = bytes.subarray(before, bytes.length - after);
  return rest.length > 0 ? rest : Buffer.from('{}');
}

function tooManyValues(limit: number): ApiError {
  return invalid(
    'body',
    `more than ${limit} values, not counting those in an event's data. A batch may have ${LIMITS.batchEvents} events`,
  );
}

/** A field's JSON text, where parsing would round its numbers. Null for `null`, and nothing if it was left out. */
export function writtenField(rawFields: Map<string, Member>, name: string): string | null | undefined {
  const text = rawFields.get(name)?.text;
  return text === 'null' ? null : text;
}

export function checkDepth({ depth }: { depth: number }, field: string): void {
  if (depth > LIMITS.dataDepth) throw invalid(field, `nested ${depth} levels deep; ${LIMITS.dataDepth} are allowed`);
}

/** One body on its way to a value. */
interface Parsing {
  bytes: Buffer;
  root: Outline;
  rawFields: Map<string, RawField>;
  parsedValues: number;
  maxValues: number;
}

function parseWhole(parsing: Parsing, { start, end, values }: Outline): unknown {
  if ((parsing.parsedValues += values) > parsing.maxValues) throw tooManyValues(parsing.maxValues);
  return JSON.parse(parsing.bytes.toString('utf8', start, end));
}

function* payloadsByDate(bytes: Buffer, field: string): Sliced<Record<string, Payload>> {
  // The object itself is one of the outlines.
  const outline = yield* outlineJson(bytes, 1, MAX_PAYLOAD_DATES + 1);
  if (!outline) throw invalid(field, `expected at most ${MAX_PAYLOAD_DATES} dates`);
  const entries = new Map<string, Payload>();
  for (const { keyStart, keyEnd, start, end, depth } of outline.members) {
    const date = JSON.parse(bytes.toString('utf8', keyStart, keyEnd)) as string;
    const named = `${field}.${date.slice(0, 100)}`;
    if (entries.has(date)) throw invalid(named, 'given twice; remove one');
    entries.set(validate(payloadVersion, date, named), { bytes: bytes.subarray(start, end), depth });
  }
  return Object.fromEntries(entries);
}

/** For a value on the way to a payload. `way` is the rest of that way, and `prefix` starts its fields' names. */
function* build(parsing: Parsing, outline: Outline, way: readonly string[], prefix: string): Sliced<unknown> {
  const { bytes, root, rawFields } = parsing;
  const [step, ...path] = way;
  if (bytes[outline.start] !== (step === '*' ? 0x5b : 0x7b)) return parseWhole(parsing, outline);
  if (step === '*') {
    const items: unknown[] = [];
    for (const item of outline.members) {
      items.push(yield* build(parsing, item, path, `${prefix.slice(0, -1)}[${items.length}].`));
      yield;
    }
    return items;
  }
  const fields = new Map<string, unknown>();
  for (const member of outline.members) {
    const { start, end, depth } = member;
    const key = JSON.parse(bytes.toString('utf8', member.keyStart, member.keyEnd)) as string;
    // Readers of JSON disagree on which of the two counts.
    if (fields.has(key)) throw invalid(prefix + key.slice(0, 100), 'given twice; remove one');
    if (key === 'data_before' && path.length === 0 && bytes[start] === 0x7b) {
      fields.set(key, yield* payloadsByDate(bytes.subarray(start, end), prefix + key));
    } else if (key !== step) {
      fields.set(key, parseWhole(parsing, member));
      if (outline === root) rawFields.set(key, { key, text: bytes.toString('utf8', start, end), depth });
    } else if (path.length > 0) {
      fields.set(key, yield* build(parsing, member, path, `${prefix}${key}.`));
    } else {
      fields.set(key, { bytes: bytes.subarray(start, end), depth } satisfies Payload);
    }
  }
  return Object.fromEntries(fields);
}

function* parse(bytes: Buffer, { payloadAt = [], bodyValues = LIMITS.bodyValues }: Route): Sliced<JsonBody> {
  const root = yield* outlineJson(bytes, Math.max(payloadAt.length, 1), LIMITS.bodyValues);
  if (!root) throw tooManyValues(LIMITS.bodyValues);
  const parsing: Parsing = { bytes, root, rawFields: new Map(), parsedValues: 0, maxValues: bodyValues };
  return { value: yield* build(parsing, root, payloadAt, ''), rawFields: parsing.rawFields };
}

/** The time that this takes counts as `owner`'s. */
export async function parseBody(bytes: Buffer, route: Route, owner: string): Promise<JsonBody> {
  if (!isUtf8(bytes)) throw notJson('not valid UTF-8');
  try {
    return await inSlices(owner, parse(trimmed(bytes), route));
  } catch (error) {
    throw error instanceof JsonSyntaxError ? notJson(error.message) : error;
  }
}
