// The patterns that find a value in a header. They keep to what the regular expressions of all six languages share.
import { labelsOf, SHAPES, type CompiledFormat, type Parts } from '@hookline/signing/formats';

const SIGNATURE_BYTES = { 'hmac-sha1': 20, 'hmac-sha256': 32, 'hmac-sha512': 64, ed25519: 64 };

export const literally = (text: string): string => text.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&');

export const isSignature = (name: string): boolean => name === 'signature' || name === 'previous_signature';

/** Whatever this matches can be decoded, and has the right length. */
function signatureShape({ definition: { algorithm, encoding } }: CompiledFormat): string {
  const bytes = SIGNATURE_BYTES[algorithm];
  if (encoding === 'hex') return `[0-9a-f]{${bytes * 2}}`;
  return `[A-Za-z0-9+/]{${Math.ceil((bytes * 4) / 3)}}${'='.repeat((3 - (bytes % 3)) % 3)}`;
}

/** In Python, `\d` has the digits of every script. */
const shapeOf = (format: CompiledFormat, name: string): string | undefined =>
  isSignature(name) ? signatureShape(format) : SHAPES.get(name)?.replace('[\\d', '[0-9').replaceAll('\\d', '[0-9]');

const mayVanish = (part: Parts[number]): boolean =>
  typeof part === 'string' ? part.trim() === '' : part.name === 'sequence' || !SHAPES.has(part.name);

/** HTTP drops the spaces that an empty value leaves at either end of a header. */
function literalAt(parts: Parts, at: number): string {
  const [mayStart, mayEnd] = [parts.slice(0, at).every(mayVanish), parts.slice(at + 1).every(mayVanish)];
  return literally(parts[at] as string).replace(/^ +| +$/g, (spaces: string, offset: number, text: string) => {
    const ends = [mayStart && offset === 0 && '^', mayEnd && offset + spaces.length === text.length && '$'].filter(
      Boolean,
    );
    return ends.length === 0 ? spaces : `(?:${[spaces, ...ends].join('|')})`;
  });
}

/** Its groups hold the value of that name. For `signature` they hold every signature, the previous one too. */
export function headerPattern(format: CompiledFormat, parts: Parts, wanted: string): string {
  const separator = format.definition.signature_separator;
  const isWanted = (name: string): boolean => (wanted === 'signature' ? isSignature(name) : name === wanted);
  const labels = separator === null ? undefined : labelsOf(parts, separator);
  if (labels) {
    const items = [...labels].filter(([, name]) => isWanted(name));
    return items.map(([label, name]) => `\\b${label}(${shapeOf(format, name)})(?:${separator?.[0]}|$)`).join('|');
  }
  const lastFree = parts.findLastIndex((part) => typeof part !== 'string' && !SHAPES.has(part.name));
  const lastWanted = parts.findLastIndex((part) => typeof part !== 'string' && part.name === wanted);
  const pieces = parts.map((part, at) => {
    if (typeof part === 'string') return literalAt(parts, at);
    const next = parts[at + 1];
    const upToMark = typeof next === 'string' ? `[^${next.charAt(0).replace(/[[\\\]^-]/, '\\$&')}]*` : '';
    const shape = shapeOf(format, part.name) ?? (at === lastFree ? '.*' : upToMark);
    const piece = (wanted === 'signature' ? isWanted(part.name) : at === lastWanted) ? `(${shape})` : shape;
    return part.name === 'signature' && separator ? `${piece}(?:${literally(separator)}${piece})?` : piece;
  });
  return `^${pieces.join('')}$`;
}
