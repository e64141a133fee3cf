import { membersOf } from '@hookline/contract';

/** The values are JSON text. One is missing if that side lacks the field. */
export interface Difference {
  field: string;
  from?: string;
  to?: string;
}

const STRING_OR_SPACE = /"[^"\\]*(?:\\.[^"\\]*)*"|\s+/g;

/** Without spaces, and with one spelling of each text. Every digit stays. */
function compact(json: string): string {
  return json.replace(STRING_OR_SPACE, (found) => (found.startsWith('"') ? JSON.stringify(JSON.parse(found)) : ''));
}

const fieldsOf = (json: string): Map<string, string> => new Map(membersOf(json).map(({ key, text }) => [key, text]));

function compare(field: string, from: string | undefined, to: string | undefined): Difference[] {
  if (from === to) return [];
  if (!from?.startsWith('{') || !to?.startsWith('{')) return [{ field, from, to }];
  const [old, wanted] = [fieldsOf(from), fieldsOf(to)];
  const inner = [...new Set([...old.keys(), ...wanted.keys()])].flatMap((key) =>
    compare(field ? `${field}.${key}` : key, old.get(key), wanted.get(key)),
  );
  // Only the order of the keys differs, which shows in a body that is sent.
  return inner.length > 0 ? inner : [{ field, from, to }];
}

export function differences(from: string, to: string): Difference[] {
  return compare('', compact(from), compact(to));
}
