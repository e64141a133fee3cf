// Some receivers repeat a credential in their answer, which is stored. They may escape it as JSON, a URL or HTML does,
// and the answer may be cut in the middle of it. So it is looked for whole, and by the runs that no escaping changes.
// An answer may be in any encoding, so all text here has one character for each byte.
import { LIMITS, MASK } from '@hookline/contract';

/** A shorter run would be found by chance, and tells little. A shorter secret counts where it stands alone. */
const RUN_LENGTH = 8;
/** Masking every `1` because of `?v=1` would ruin the answer, and hide nothing that a few guesses could not find. */
const MIN_LENGTH = 4;
/** A secret under this length may have no runs, so its escaped forms are looked for too. */
const FEW_RUNS_LENGTH = 24;
/** Both the secrets and the answer are a customer's to choose, so the work for one answer has a bound. */
const MOST_TRACES = 256;

const HTML_NAMES: Record<string, string> = { '&': 'amp', '<': 'lt', '>': 'gt', '"': 'quot', "'": '#39' };
const hexOf = (character: string): string => character.charCodeAt(0).toString(16).padStart(2, '0');

function escapedForms(secret: string): string[] {
  const inUrl = secret.replace(/[^\w.!~*'()-]/g, (character) => `%${hexOf(character).toUpperCase()}`);
  const inJson = JSON.stringify(secret).slice(1, -1);
  return [
    inUrl,
    inUrl.replace(/[!'()*]/g, (character) => `%${hexOf(character).toUpperCase()}`).replaceAll('%20', '+'),
    inJson,
    inJson.replaceAll('/', '\\/'),
    inJson.replace(/[&<>]/g, (character) => `\\u00${hexOf(character)}`),
    secret.replace(/[&<>"']/g, (character) => `&${HTML_NAMES[character]};`),
  ];
}

/** The texts that give the secrets away, the longest first. */
export function tracesOf(...secrets: string[]): string[] {
  const whole = secrets.filter(({ length }) => length >= MIN_LENGTH);
  const runs = whole.flatMap((secret) => secret.split(/[^\w.-]+/)).filter(({ length }) => length >= RUN_LENGTH);
  const escaped = whole.filter(({ length }) => length < FEW_RUNS_LENGTH).flatMap(escapedForms);
  return [...new Set([...whole, ...runs, ...escaped])].slice(0, MOST_TRACES).sort((a, b) => b.length - a.length);
}

/** Whether no letter or digit touches this part of the text, but for the end of an escape such as `%3D`, `%253D` or `\n`. */
function standsAlone(text: string, start: number, end: number): boolean {
  const before = text.slice(Math.max(0, start - 9), start);
  return /(^|[^a-z\d]|%(25)*[\da-f]{2}|\\[a-z]|\\u[\da-f]{4})$/i.test(before) && !/[a-z\d]/i.test(text.charAt(end));
}

function maskTrace(text: string, trace: string): string {
  if (trace.length < RUN_LENGTH)
    return text.replaceAll(trace, (_, at: number) => (standsAlone(text, at, at + trace.length) ? MASK : trace));
  const rest = text.replaceAll(trace, MASK);
  const start = trace.slice(0, RUN_LENGTH);
  const cutAt = [rest.indexOf(start, rest.length - trace.length), rest.lastIndexOf(start)].find(
    (at) => at >= 0 && trace.startsWith(rest.slice(at)),
  );
  return cutAt === undefined ? rest : rest.slice(0, cutAt) + MASK;
}

export function maskEchoes(body: Buffer | null, traces: readonly string[]): Buffer | null {
  if (!body?.length || traces.length === 0) return body;
  return Buffer.from(traces.reduce(maskTrace, body.toString('latin1')), 'latin1').subarray(0, LIMITS.responseBytes);
}

export function hasEcho(text: string, traces: readonly string[]): boolean {
  return traces.some((trace) => text.includes(trace) && maskTrace(text, trace) !== text);
}
