import type { FoundValues, PathFinder } from '../json-paths.ts';
import { atOnce, type Sliced } from '../sliced.ts';
import { DefinitionError } from './definition.ts';

export interface EventFacts {
  id: string;
  type: string;
  createdAt: Date;
  sequence: number | null;
  /** JSON, which is spliced in and never parsed. */
  data: Uint8Array;
  workspaceId?: string;
  resourceId?: string | null;
  idempotencyKey?: string | null;
}

export interface AttemptFacts {
  deliveryId: string;
  endpointId: string;
  /** From 1. */
  number: number;
  startedAt: Date;
  brand: string;
  url: string;
}

export interface Placeholder {
  name: string;
  /** For `data` and its parts: the path's number in the `PathFinder`. */
  path?: number;
}

/** Literal texts and placeholders, in order. */
export type Parts = (string | Placeholder)[];

type Scalar = string | number | null | undefined;

const unixSeconds = (time: Date): number => Math.floor(time.getTime() / 1000);

const OF_EVENT = new Map<string, (event: EventFacts) => Scalar>([
  ['id', (event) => event.id],
  ['type', (event) => event.type],
  ['created_at', (event) => event.createdAt.toISOString()],
  ['created', (event) => unixSeconds(event.createdAt)],
  ['sequence', (event) => event.sequence],
  ['workspace_id', (event) => event.workspaceId],
  ['resource_id', (event) => event.resourceId],
  ['idempotency_key', (event) => event.idempotencyKey ?? event.id],
]);

const OF_ATTEMPT = new Map<string, (attempt: AttemptFacts) => Scalar>([
  ['delivery_id', (attempt) => attempt.deliveryId],
  ['endpoint_id', (attempt) => attempt.endpointId],
  ['attempt', (attempt) => attempt.number],
  ['timestamp', (attempt) => unixSeconds(attempt.startedAt)],
  ['timestamp_ms', (attempt) => attempt.startedAt.getTime()],
  ['timestamp_iso', (attempt) => attempt.startedAt.toISOString()],
  ['brand', (attempt) => attempt.brand],
]);

/** The names that each place takes, beside `data` and its parts. */
export const NAMES_IN = {
  template: [...OF_EVENT.keys()],
  signed: [...OF_EVENT.keys(), ...OF_ATTEMPT.keys(), 'body', 'url'],
  headers: [...OF_EVENT.keys(), ...OF_ATTEMPT.keys(), 'signature', 'previous_signature'],
};

export const PLACEHOLDER = /\{\{([^{}]*)\}\}/;

function toPlaceholder(name: string, field: string, names: string[], paths: PathFinder): Placeholder {
  const [root, ...path] = name.split('.');
  const shown = `{{${name.slice(0, 100)}}}`;
  if (root === 'data') {
    if (path.some((key) => key === '' || /\[\d+\]$/.test(key)))
      throw new DefinitionError(field, `${shown} is no path; write one as {{data.items.0.sku}}`);
    return { name, path: paths.add(path) };
  }
  if (names.includes(name)) return { name };
  const places = Object.entries(NAMES_IN).flatMap(([place, its]) => (its.includes(name) ? [`"${place}"`] : []));
  throw new DefinitionError(
    field,
    places.length > 0
      ? `${shown} is for a format's ${places.join(' and ')} alone; remove it here`
      : `${shown} is an unknown placeholder; use data, data.some.path, ${names.join(', ')}`,
  );
}

/** Notes in `paths` the parts of `data` that the text names. */
export function parseText(text: string, field: string, names: string[], paths: PathFinder): Parts {
  return text.split(PLACEHOLDER).flatMap((piece, index): Parts => {
    if (index % 2 === 1) return [toPlaceholder(piece.trim(), field, names, paths)];
    const [unclosed] = /\{\{ *[a-z][\w.]{0,60}/.exec(piece) ?? [];
    if (unclosed) throw new DefinitionError(field, `${unclosed} is not closed; end it with }}`);
    // In a body this may be meant, as in a link's pattern. Elsewhere it would spoil every signature.
    const single = names === NAMES_IN.template ? undefined : names.find((name) => piece.includes(`{${name}}`));
    if (single) throw new DefinitionError(field, `{${single}} is no placeholder; write {{${single}}}`);
    return piece === '' ? [] : [piece];
  });
}

export const namesOf = (parts: Parts): string[] => parts.flatMap((part) => (typeof part === 'string' ? [] : part.name));

export const asBuffer = (bytes: Uint8Array): Buffer => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);

/** A string without its quotes and escapes, nothing for null, and any other value as it was written. */
export function textOfJson(json: string): string {
  if (json === 'null') return '';
  return json.startsWith('"') ? (JSON.parse(json) as string) : json;
}

/** The values of one event. Its payload is scanned once at most, and only if a part of it is asked for. */
export class Values {
  #found: FoundValues | undefined;

  constructor(
    private readonly paths: PathFinder,
    private readonly event: EventFacts,
    private readonly attempt?: AttemptFacts,
  ) {}

  *scan(): Sliced<FoundValues> {
    return (this.#found ??= yield* this.paths.findSliced(asBuffer(this.event.data).toString()));
  }

  json({ name, path }: Placeholder): string {
    if (path === undefined) return JSON.stringify(this.#scalar(name) ?? null);
    return (this.#found ?? atOnce(this.scan()))(path) ?? 'null';
  }

  text(placeholder: Placeholder): string {
    if (placeholder.path === undefined) return String(this.#scalar(placeholder.name) ?? '');
    return textOfJson(this.json(placeholder));
  }

  #scalar(name: string): Scalar {
    const ofEvent = OF_EVENT.get(name);
    return ofEvent ? ofEvent(this.event) : this.attempt && OF_ATTEMPT.get(name)?.(this.attempt);
  }
}
