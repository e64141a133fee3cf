// The `changes` of an audit entry. They are worked out from things as the API shows them to a reader, which hold no secret.
import { isDeepStrictEqual } from 'node:util';
import { MASK, toJson } from '@hookline/contract';
import type { FieldChanges } from '@hookline/core/audit';

type Shown = Record<string, unknown>;

/** Entries are kept for long, and a customer must not be able to fill the disk with them. */
const MAX_VALUE_BYTES = 8192;
const NO_SETTINGS = ['id', 'created_at', 'updated_at'];

function kept(value: unknown = null): unknown {
  const bytes = Buffer.byteLength(toJson(value));
  return bytes > MAX_VALUE_BYTES ? `(${bytes} bytes)` : value;
}

/** The fields that differ. Null is a thing that does not exist: before it is made, or once it is removed. */
export function changesBetween(before: object | null, after: object | null): FieldChanges {
  const [from, to] = [{ ...before }, { ...after }] as [Shown, Shown];
  const fields = Object.keys({ ...from, ...to }).filter(
    (field) => !NO_SETTINGS.includes(field) && !isDeepStrictEqual(from[field] ?? null, to[field] ?? null),
  );
  return Object.fromEntries(fields.map((field) => [field, { from: kept(from[field]), to: kept(to[field]) }]));
}

/** Fields that are known to have changed, though they may look as they did. One that is never shown is masked. */
export function changesOf(fields: string[], before: Shown, after: Shown): FieldChanges {
  const valueIn = (shown: Shown, field: string): unknown => (field in shown ? kept(shown[field]) : MASK);
  return Object.fromEntries(
    fields.map((field) => [field, { from: valueIn(before, field), to: valueIn(after, field) }]),
  );
}

export function pick(shown: object, fields: string[]): Shown {
  return Object.fromEntries(Object.entries(shown).filter(([field]) => fields.includes(field)));
}
