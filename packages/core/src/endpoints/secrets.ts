import { invalid } from '@hookline/contract';
import type { EndpointRow, Keyring } from '@hookline/db';
import {
  hasKeyPair,
  hmacKeyOf,
  publicKeyOf,
  secretExpected,
  signsTwice,
  type CompiledFormat,
} from '@hookline/signing/formats';

/** Who asks for a change to an endpoint. */
export interface Author {
  isAdmin: boolean;
  /** With any role. */
  isOperator: boolean;
}

type Secrets = Pick<
  EndpointRow,
  'secret' | 'publicKey' | 'previousSecret' | 'previousPublicKey' | 'previousSecretExpiresAt'
>;

const MIN_LENGTH = 16;
/** What that many characters of hex come to. */
const MIN_KEY_BYTES = 8;

export const NO_PREVIOUS_SECRET = { previousSecret: null, previousPublicKey: null, previousSecretExpiresAt: null };

/** The libraries for Standard Webhooks take no other secret, though the format's definition could sign with one. */
function isStandardSecret(secret: string): boolean {
  const [, base64 = ''] = /^whsec_((?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?)$/.exec(secret) ?? [];
  const { length } = Buffer.from(base64, 'base64');
  return length >= 24 && length <= 64;
}

function expectedInPlaceOf(secret: string, format: CompiledFormat): string | undefined {
  if (format.definition.name === 'standard' && !isStandardSecret(secret)) return 'whsec_ and base64 of 24 to 64 bytes';
  const expected = secretExpected(format, secret);
  // A secret that is short itself was chosen so. A long one with a short key has lost the rest as its prefix.
  if (expected || hasKeyPair(format) || secret.length < MIN_LENGTH || hmacKeyOf(format, secret).length >= MIN_KEY_BYTES)
    return expected;
  return `a key of at least ${MIN_KEY_BYTES} bytes after the last _`;
}

export function checkOwnSecret(secret: string, format: CompiledFormat, { isAdmin }: Author): void {
  if (secret.length < MIN_LENGTH && !isAdmin)
    throw invalid('secret', `expected ${MIN_LENGTH} to 256 characters; only the admin key may set a shorter one`);
  const expected = expectedInPlaceOf(secret, format);
  if (expected) throw invalid('secret', `for the ${format.definition.name} format, expected ${expected}`);
}

export function storedSecret(
  keyring: Keyring,
  id: string,
  format: CompiledFormat,
  secret: string,
): Pick<Secrets, 'secret' | 'publicKey'> {
  return { secret: keyring.encrypt(secret, id), publicKey: publicKeyOf(format, secret) };
}

/** A private key is never shown. */
export const shownSecret = (format: CompiledFormat, secret: string): string | null =>
  hasKeyPair(format) ? null : secret;

/** What a change of format or secret does to the stored secrets. `format` is the one that the endpoint will have. */
export function secretChange(
  keyring: Keyring,
  before: EndpointRow,
  format: CompiledFormat,
  { secret, author }: { secret: string | undefined; author: Author },
): Partial<Secrets> {
  if (secret !== undefined) {
    checkOwnSecret(secret, format, author);
    return { ...storedSecret(keyring, before.id, format, secret), ...NO_PREVIOUS_SECRET };
  }
  const { name } = format.definition;
  if (name === before.format) return {};
  const expectedInPlaceOfStored = (stored: string): string | undefined => {
    // No receiver has a private key, and one that has a shared secret must not be able to sign as a key pair.
    if (hasKeyPair(format) === (before.publicKey !== null))
      return expectedInPlaceOf(keyring.decrypt(stored, before.id), format);
    return hasKeyPair(format) ? 'whsk_ and base64 of a 32-byte seed' : 'a secret that the receiver has too';
  };
  const expected = expectedInPlaceOfStored(before.secret as string);
  if (expected) throw invalid('format', `the present secret does not fit ${name}; send a secret with it: ${expected}`);
  const overlapGoesOn = before.previousSecret && signsTwice(format) && !expectedInPlaceOfStored(before.previousSecret);
  return overlapGoesOn ? {} : NO_PREVIOUS_SECRET;
}
