// Works out where a request has each value that its format signs. It looks where `verify` of the signing package does.
import {
  headerName,
  namesOf,
  placeOf,
  SHAPES,
  type CompiledFormat,
  type FormatHeader,
} from '@hookline/signing/formats';
import { headerPattern, isSignature, literally } from './header-patterns.ts';
import type { Helper, Language, Recipe } from './language.ts';

export interface Signing {
  /** With the endpoint's template as its body, if it has one. */
  format: CompiledFormat;
  brand: string;
  url: string;
}

/** A time that is signed in one form may be sent in another, if that one is exact. */
const OTHER_FORMS: Record<string, string[]> = {
  timestamp: ['timestamp_ms', 'timestamp_iso'],
  timestamp_ms: ['timestamp_iso'],
  timestamp_iso: ['timestamp_ms'],
  created: ['created_at'],
};
const VARIABLES: Record<string, string> = { id: 'event_id', type: 'event_type' };

/** The header that always has the value. One that holds nothing else cannot be misread. */
export function headerOf({ headers }: CompiledFormat, name: string): FormatHeader | undefined {
  const holders = headers.filter((header) => !header.onlyInOverlap && namesOf(header.value).includes(name));
  return holders.find(({ value }) => value.length === 1) ?? holders[0];
}

/** Nothing if the format signs a value that it does not send. */
export function recipeFor({ format, brand, url }: Signing, language: Language): Recipe | undefined {
  const { definition } = format;
  const used = new Set<Helper>();
  const textOf = (header: FormatHeader): string => language.header(headerName(header, brand));

  function call(helper: Helper, ...args: string[]): string {
    used.add(helper);
    return language.call?.(helper, args) ?? `${language.identifier(helper)}(${args.join(', ')})`;
  }

  function inBody(name: string): string | undefined {
    const place = placeOf(format, name);
    if (!place) return undefined;
    const path = [...place.path];
    let code = language.body;
    if (definition.content_type === 'form') {
      const field = path.shift();
      if (field === undefined) return undefined;
      const key = literally(new URLSearchParams([[field, '']]).toString());
      code = call('form_field', language.findFirst(`(?:^|&)${key}([^&]*)`, code));
    }
    if (definition.content_type === 'json' || path.length > 0)
      code = call('json_at', code, ...path.map((key) => language.quote(key)));
    if (place.before + place.after !== '') code = language.strip(code, place.before, place.after);
    return SHAPES.has(name) ? code : call('percent_encode', code);
  }

  function sent(name: string): string | undefined {
    const header = headerOf(format, name);
    if (!header) return inBody(name);
    // A time must have its shape, or the start of a body could be moved into its header under the same signature.
    if (header.value.length === 1 && !/^(timestamp|created)/.test(name)) return textOf(header);
    return language.findFirst(headerPattern(format, header.value, name), textOf(header));
  }

  function milliseconds(name: string, code: string): string {
    if (name === 'timestamp') return `${language.toNumber(code)} * 1000`;
    return name === 'timestamp_ms' ? language.toNumber(code) : call('parse_time', code);
  }

  function fromOtherForm(name: string): string | undefined {
    for (const other of OTHER_FORMS[name] ?? []) {
      const code = sent(other);
      if (code === undefined) continue;
      const time = milliseconds(other, code);
      if (name === 'timestamp_iso') return call('print_time', time);
      return language.toText(time, name === 'timestamp_ms' ? 'milliseconds' : 'seconds');
    }
    return undefined;
  }

  const names = [...new Set(namesOf(format.signed))];
  const variables = new Map<string, Recipe['variables'][number]>();
  for (const name of names.filter((each) => !['body', 'brand', 'url'].includes(each))) {
    const code = sent(name) ?? fromOtherForm(name);
    if (code === undefined) return undefined;
    const variable = /^data\b/.test(name) ? `value${variables.size + 1}` : (VARIABLES[name] ?? name);
    variables.set(name, { name: language.identifier(variable), code });
  }

  const time = names.find((name) => name.startsWith('timestamp'));
  const signedAt = time && milliseconds(time, variables.get(time)?.name as string);
  return {
    ...definition,
    hash:
      definition.algorithm === 'ed25519' ? undefined : (definition.algorithm.replace('hmac-', '') as Recipe['hash']),
    url: names.includes('url') ? language.quote(url) : undefined,
    variables: [...variables.values()],
    signatures: format.headers
      .filter((header) => namesOf(header.value).some(isSignature))
      .map((header) => language.findAll(headerPattern(format, header.value, 'signature'), textOf(header))),
    signed: format.signed.map((part) => {
      if (typeof part === 'string') return language.quote(part);
      if (part.name === 'brand') return language.quote(brand);
      return part.name === 'url' ? language.url : (variables.get(part.name)?.name ?? null);
    }),
    signedAt,
    helpers: [...used].map((helper) => language.helpers[helper]),
  };
}
