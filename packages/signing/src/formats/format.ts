import { PathFinder } from '../json-paths.ts';
import { DEFINITION_DEFAULTS, DefinitionError, type FormatDefinition } from './definition.ts';
import { NAMES_IN, namesOf, parseText, type Parts } from './placeholders.ts';
import { Template } from './template.ts';

export interface FormatHeader {
  /** The name, in the pieces that the brand goes between. */
  name: string[];
  value: Parts;
  /** It holds `{{previous_signature}}`. */
  onlyInOverlap: boolean;
}

/** A definition that has been checked and taken apart, so that using it parses nothing. */
export interface CompiledFormat {
  definition: Required<FormatDefinition>;
  body: Template;
  signed: Parts;
  headers: FormatHeader[];
  /** The first header that always has a signature. */
  signatureHeader: FormatHeader;
  /** The parts of `data` that `signed` and the headers name. */
  paths: PathFinder;
}

const HEADER_NAME = /^[!#$%&'*+.^_`|~0-9A-Za-z-]{1,128}$/;
const PRINTABLE = /^[\x20-\x7e]*$/;
const TRANSPORT_HEADER =
  /^(host|expect|connection|keep-alive|te|trailer|transfer-encoding|upgrade|http2-settings|content-.*|proxy-.*)$/i;

/** Whether the header is one that frames or routes a request, which nobody but the sender may set. */
export const isTransportHeader = (name: string): boolean => TRANSPORT_HEADER.test(name);

export const headerName = (header: FormatHeader, brand: string): string => header.name.join(brand);

/** Whether a delivery has room for the old secret's signature beside the new one's. */
export function signsTwice({ definition, headers }: CompiledFormat): boolean {
  return definition.signature_separator !== null || headers.some((header) => header.onlyInOverlap);
}

function compileHeader(written: string, text: string, paths: PathFinder): FormatHeader {
  const field = `headers.${written.slice(0, 128)}`;
  const name = written.split(/\{\{ *brand *\}\}/);
  if (!HEADER_NAME.test(name.join('Brand')))
    throw new DefinitionError(field, 'expected a name such as X-Signature, with no placeholder but {{brand}}');
  if (isTransportHeader(written))
    throw new DefinitionError(field, 'Hookline sets this header itself; remove it, or choose another name');
  if (!PRINTABLE.test(text)) throw new DefinitionError(field, 'expected printable ASCII characters on one line');
  // HTTP drops the spaces around a value.
  const value = parseText(text.trim(), field, NAMES_IN.headers, paths);
  return { name, value, onlyInOverlap: namesOf(value).includes('previous_signature') };
}

function compileHeaders(written: Record<string, string>, paths: PathFinder): FormatHeader[] {
  const seen = new Set<string>();
  return Object.entries(written).map(([name, text]) => {
    const header = compileHeader(name, text, paths);
    const key = headerName(header, '{{brand}}').toLowerCase();
    if (seen.has(key)) throw new DefinitionError(`headers.${name}`, 'given twice; header names ignore case');
    seen.add(key);
    return header;
  });
}

/** Throws a `DefinitionError`. `bodyText` is the template as it was written, where the caller has that. */
export function compileFormat(given: FormatDefinition, bodyText = JSON.stringify(given.body)): CompiledFormat {
  const set = Object.entries(given).filter(([, value]) => value !== undefined);
  const definition = { name: 'own', ...DEFINITION_DEFAULTS, ...(Object.fromEntries(set) as FormatDefinition) };
  for (const field of ['body', 'signed', 'headers'] as const)
    if (definition[field] === undefined) throw new DefinitionError(field, 'required');

  const body = new Template(bodyText, 'body');
  body.checkFits(definition.content_type);
  const paths = new PathFinder();
  const signed = parseText(definition.signed, 'signed', NAMES_IN.signed, paths);
  if (!namesOf(signed).includes('body'))
    throw new DefinitionError('signed', 'without {{body}}, anyone could change the body; add it');
  const headers = compileHeaders(definition.headers, paths);
  const signatureHeader = headers.find((each) => !each.onlyInOverlap && namesOf(each.value).includes('signature'));
  if (!signatureHeader)
    throw new DefinitionError('headers', 'add one that holds {{signature}}, and not {{previous_signature}} too');
  const separator = definition.signature_separator;
  if (separator !== null && !(PRINTABLE.test(separator) && /[^A-Za-z0-9]/.test(separator)))
    throw new DefinitionError('signature_separator', 'expected printable ASCII with a mark in it, such as ",v1="');
  return { definition, body, signed, headers, signatureHeader, paths };
}
