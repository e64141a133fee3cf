// Reads back the values that a format has written into a header.
import type { CompiledFormat, FormatHeader } from '../formats/format.ts';
import { namesOf, type Parts } from '../formats/placeholders.ts';

/** Each placeholder's values, by name. A header that does not look as the format writes it has none. */
export type HeaderValues = Map<string, string[]>;

const SIGNATURE = '[A-Za-z0-9+/]{1,128}={0,2}';
const TIME = '\\d{4}-\\d\\d-\\d\\dT[\\d:.]{12}Z';
const ID = '[A-Za-z0-9_-]{1,64}';

/** Every other value can be any text. */
export const SHAPES = new Map(
  Object.entries({
    id: ID,
    delivery_id: ID,
    endpoint_id: ID,
    brand: ID,
    type: '[A-Za-z0-9_.:/-]{1,128}',
    workspace_id: '[A-Za-z0-9_.:-]{1,128}',
    created_at: TIME,
    timestamp_iso: TIME,
    created: '\\d{1,12}',
    timestamp: '\\d{1,12}',
    timestamp_ms: '\\d{1,15}',
    sequence: '\\d{0,16}',
    attempt: '\\d{1,6}',
    signature: SIGNATURE,
    previous_signature: SIGNATURE,
  }),
);

const literally = (text: string): string => text.replace(/[^A-Za-z0-9]/g, '\\$&');

/**
 * A separator such as `,v1=` makes a header like `t=…,v1=…` a list of labelled items. Receivers of those schemes take
 * the items in any order, and pass over the labels that they do not know. Gives each label's placeholder, if it is one.
 */
export function labelsOf(parts: Parts, separator: string): Map<string, string> | undefined {
  const labels = new Map<string, string>();
  for (let at = 0; at < parts.length; at += 2) {
    const [before, placeholder] = [parts[at], parts[at + 1]];
    if (typeof before !== 'string' || typeof placeholder !== 'object' || !SHAPES.has(placeholder.name)) return;
    const item = at === 0 ? separator[0] + before : before;
    if (!/^([,; ])(?!.*\1)\w+[=,]$/.test(item) || item[0] !== separator[0]) return;
    labels.set(item.slice(1), placeholder.name);
  }
  return labels.get(separator.slice(1)) === 'signature' && labels.size * 2 === parts.length ? labels : undefined;
}

/** Only the last free text may hold the mark that follows it, which keeps the match from trying every split. */
function patternOf(parts: Parts, separator: string | null): RegExp {
  const lastFree = parts.findLastIndex((part) => typeof part !== 'string' && !SHAPES.has(part.name));
  const pieces = parts.map((part, at) => {
    if (typeof part === 'string') return literally(part);
    if (part.name === 'signature' && separator) return `(${SIGNATURE}(?:${literally(separator)}${SIGNATURE})?)`;
    const next = parts[at + 1];
    const upToMark = typeof next === 'string' ? `[^${literally(next.charAt(0))}]*` : '';
    return `(${SHAPES.get(part.name) ?? (at === lastFree ? '.*' : upToMark)})`;
  });
  return new RegExp(`^${pieces.join('')}$`);
}

/** HTTP drops the space that an empty value leaves at either end of a header. */
function matchOf(pattern: RegExp, text: string): string[] | undefined {
  for (const written of [text, `${text} `, ` ${text}`, ` ${text} `]) {
    const match = pattern.exec(written);
    if (match) return match.slice(1);
  }
  return undefined;
}

export function readHeader({ definition }: CompiledFormat, { value: parts }: FormatHeader, text: string): HeaderValues {
  const separator = definition.signature_separator;
  const names = namesOf(parts);
  const labels = separator === null ? undefined : labelsOf(parts, separator);
  if (labels) {
    const items = text.split(separator?.[0] ?? '').map((item) => item.trim());
    const after = (label: string): string[] =>
      items.flatMap((item) => (item.startsWith(label) ? item.slice(label.length) : []));
    return new Map([...labels].map(([label, name]) => [name, after(label)]));
  }
  const found = parts.length === 1 && names.length === 1 ? [text] : matchOf(patternOf(parts, separator), text);
  return new Map(
    found?.map((value, at) => {
      const name = names[at] as string;
      return [name, name === 'signature' && separator ? value.split(separator) : [value]];
    }),
  );
}
