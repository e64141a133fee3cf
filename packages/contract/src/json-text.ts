// Takes values out of JSON text, and puts them into it, without parsing and printing them: that would round numbers.
import { forEachMember } from '@hookline/signing/json-scan';

export interface Member {
  /** An object's key, or an array's index. */
  key: string;
  text: string;
}

/** The members of an object or an array, in order and with repeated keys. Expects valid JSON. A scalar has none. */
export function membersOf(json: string): Member[] {
  const members: Member[] = [];
  forEachMember(json, (key, text) => members.push({ key, text }));
  return members;
}

/** Of a repeated key the last counts, as with `JSON.parse`. */
export function memberOf(text: string, key: string): Member | undefined {
  return membersOf(text).findLast((member) => member.key === key);
}

/** JSON text that `toJson` splices in unchanged. */
export class RawJson {
  /** Keeps any other object that has a `text` from passing for one. */
  declare protected readonly isRaw: true;

  constructor(readonly text: string) {}
}

/** Whether `JSON.stringify` prints it rightly. That is several times faster than printing it piece by piece. */
function isPlain(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return typeof value !== 'bigint';
  return !(value instanceof RawJson) && ('toJSON' in value || Object.values(value).every(isPlain));
}

/** `JSON.stringify` for data that may hold `RawJson`. A bigint is written with all its digits. */
export function toJson(value: unknown): string {
  if (value instanceof RawJson) return value.text;
  if (typeof value === 'bigint') return String(value);
  if (isPlain(value)) return JSON.stringify(value) ?? 'null';
  if (Array.isArray(value)) return `[${value.map((item) => toJson(item)).join(',')}]`;
  const entries = Object.entries(value as object).filter(([, item]) => item !== undefined);
  return `{${entries.map(([key, item]) => `${JSON.stringify(key)}:${toJson(item)}`).join(',')}}`;
}
