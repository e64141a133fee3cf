// Reads back the values that a template has written into a body.
import type { CompiledFormat } from '../formats/format.ts';
import { PLACEHOLDER, textOfJson } from '../formats/placeholders.ts';
import { PathFinder } from '../json-paths.ts';

interface Place {
  path: string[];
  /** The literal text around the value, in the string that holds it. */
  before: string;
  after: string;
}

/** The strings whose one placeholder is the value, or is a whole part of `data` that holds it. */
function* placesIn(template: unknown, name: string, path: string[] = []): Generator<Place> {
  if (typeof template === 'string') {
    const [before = '', written, after = '', ...others] = template.split(PLACEHOLDER);
    const there = others.length === 0 ? written?.trim() : undefined;
    if (there === name) yield { path, before, after };
    else if (there && before + after === '' && name.startsWith(`${there}.`))
      yield { path: [...path, ...name.slice(there.length + 1).split('.')], before, after };
  } else if (typeof template === 'object') {
    for (const [key, value] of Object.entries(template ?? {})) yield* placesIn(value, name, [...path, key]);
  }
}

function textAt(json: string, path: string[]): string {
  const finder = new PathFinder();
  const number = finder.add(path);
  try {
    return textOfJson(finder.find(json)(number) ?? 'null');
  } catch {
    // Nothing has vouched for this body yet. One that is not JSON holds no value, and its signature will not match.
    return '';
  }
}

function textInForm(form: string, [key, ...rest]: string[]): string | undefined {
  if (key === undefined) return undefined;
  const field = new URLSearchParams(form).get(key) ?? '';
  return rest.length === 0 ? field : textAt(field, rest);
}

/** Where the format's body has the value, if anywhere. */
export function placeOf({ definition }: CompiledFormat, name: string): Place | undefined {
  const places = [...placesIn(definition.body, name)];
  return places.find(({ before, after }) => before + after === '') ?? places[0];
}

/** Nothing if the format's body has no such value. */
export function readBodyValue(format: CompiledFormat, body: string, name: string): string | undefined {
  const place = placeOf(format, name);
  if (!place) return undefined;
  const { path, before, after } = place;
  const text = (format.definition.content_type === 'json' ? textAt : textInForm)(body, path);
  return text?.startsWith(before) && text.endsWith(after)
    ? text.slice(before.length, text.length - after.length)
    : undefined;
}
