// The pieces that sections are written with. Whatever an operator has typed goes through `text`, `code`, `fenced` or `prose`.
import MarkdownIt from 'markdown-it';
import { withTagsAsText } from '../reference/page-catalogue.ts';

/** Markdown, or alternatives of which the page shows one at a time. */
export type Block = string | { tabs: { label: string; body: string }[] };

export interface Section {
  title: string;
  /** What is false does not apply to this reader. A long section makes them as they are read. */
  blocks: Iterable<Block | false>;
}

const parser = new MarkdownIt();

export const text = (plain: string): string =>
  plain
    .replace(/\s+/g, ' ')
    .replace(/[\\`*_[\]#~!]/g, '\\$&')
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;');

const ticksFor = (inner: string, least: number): string =>
  '`'.repeat((inner.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));

export function code(plain: string): string {
  const inner = plain.replace(/\r/g, '\\r').replace(/\n/g, '\\n');
  const [ticks, space] = [ticksFor(inner, 1), /^`|`$|^$/.test(inner) ? ' ' : ''];
  return ticks + space + inner + space + ticks;
}

export const fenced = (language: string, inner: string): string =>
  `${ticksFor(inner, 3)}${language}\n${inner}\n${ticksFor(inner, 3)}`;

/** The operator's own Markdown. A fence that it leaves open would swallow the rest of the guide. */
export function prose(markdown: string): string {
  const safe = withTagsAsText(markdown.trim());
  const last = parser.parse(`${safe}\n\nend`, {}).at(-1);
  return last?.type === 'fence' ? `${safe}\n${last.markup}` : safe;
}

export function table(head: string[], rows: string[][]): string {
  const line = (cells: string[]): string => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return [head, head.map(() => '---'), ...rows].map(line).join('\n');
}

export const steps = (...items: (string | false)[]): string =>
  items
    .filter((item) => item !== false)
    .map((item, index) => `${index + 1}. ${item}`)
    .join('\n');

export const count = (number: number, noun: string): string =>
  `${number.toLocaleString('en')} ${noun}${number === 1 ? '' : 's'}`;

const UNITS = { day: 86_400, hour: 3600, minute: 60, second: 1 };

/** Exactly, as in "1 day 2 hours". A single day is "24 hours". */
export function duration(seconds: number): string {
  if (seconds === UNITS.day) return '24 hours';
  let left = seconds;
  const parts = Object.entries(UNITS).flatMap(([unit, size]) => {
    const whole = Math.floor(left / size);
    left %= size;
    return whole > 0 ? count(whole, unit) : [];
  });
  return parts.join(' ');
}

/** Deeper levels stay on their line, or a small text could grow a hundredfold. */
const MAX_INDENT = 8;

/** Indents JSON without parsing it, which would change its numbers. */
export function indented(json: string): string {
  let depth = 0;
  const newLine = (level: number): string => (depth > MAX_INDENT ? '' : `\n${'  '.repeat(level)}`);
  return json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|\[\s*\]|\{\s*\}|[[\]{},:]|\s+/g, (token) => {
    if (token === '{' || token === '[') return token + newLine(++depth);
    if (token === ',') return token + newLine(depth);
    if (token === ':') return ': ';
    if (token !== '}' && token !== ']') return token.trim();
    const closing = newLine(depth - 1) + token;
    depth--;
    return closing;
  });
}

/** A heading's id, as GitHub makes it. */
export const slugOf = (title: string): string =>
  title
    .toLowerCase()
    .replace(/[^\w -]/g, '')
    .replaceAll(' ', '-');
