import { createHmac, createPrivateKey, createPublicKey, randomBytes, sign, timingSafeEqual, verify } from 'node:crypto';
import type { KeyObject } from 'node:crypto';
import type { CompiledFormat } from './format.ts';

/** What is signed, in pieces, so that an HMAC needs no copy of the body. */
export type Message = (string | Uint8Array)[];
/** Gives the signature as the format prints it. */
export type Signer = (message: Message) => string;
/** Says whether any of the signatures is right. */
export type Checker = (message: Message, signatures: string[]) => boolean;

const SECRET_PREFIX = 'whsec_';
const PRIVATE_KEY = /^whsk_([A-Za-z0-9+/]{43}=?|[A-Za-z0-9+/]{86}(?:==)?)$/;
const PUBLIC_KEY = /^whpk_([A-Za-z0-9+/]{43}=?)$/;
/** What comes before an Ed25519 key's 32 bytes in PKCS #8 and in SPKI (RFC 8410). */
const PRIVATE_DER = Buffer.from('302e020100300506032b657004220420', 'hex');
const PUBLIC_DER = Buffer.from('302a300506032b6570032100', 'hex');
/** Each check of an Ed25519 signature reads the whole body. A delivery has two. */
const MOST_SIGNATURES = 8;
const ENCODED = {
  base64: /^(?=.)(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}(?:==)?|[A-Za-z0-9+/]{3}=?)?$/,
  hex: /^(?:[0-9A-Fa-f]{2})+$/,
};

/** In characters of base64 without padding: keys of 16, 24, 32, 48 and 64 bytes. */
const USUAL_KEY_LENGTHS = new Set([22, 32, 43, 64, 86]);
const WORDS = /^(?:[a-z][a-z0-9]*_)+$|^(?:[A-Z][A-Z0-9]*_)+$/;

export const hasKeyPair = ({ definition }: CompiledFormat): boolean => definition.algorithm === 'ed25519';

const afterPrefix = (secret: string): string => secret.slice(secret.lastIndexOf('_') + 1);
const keyBytes = (key: string): Buffer => Buffer.from(afterPrefix(key), 'base64');
const joined = (message: Message): Buffer => Buffer.concat(message.map((piece) => Buffer.from(piece)));

function privateKeyOf(secret: string): KeyObject {
  const key = Buffer.concat([PRIVATE_DER, keyBytes(secret).subarray(0, 32)]);
  return createPrivateKey({ key, format: 'der', type: 'pkcs8' });
}

function publicBytesOf(secret: string): Buffer {
  return createPublicKey(privateKeyOf(secret)).export({ format: 'der', type: 'spki' }).subarray(PUBLIC_DER.length);
}

export function hmacKeyOf({ definition: { secret_encoding } }: CompiledFormat, secret: string): Buffer {
  return secret_encoding === 'text' ? Buffer.from(secret) : Buffer.from(afterPrefix(secret), secret_encoding);
}

/** Null for a format that has none. */
export function publicKeyOf(format: CompiledFormat, secret: string): string | null {
  return hasKeyPair(format) ? `whpk_${publicBytesOf(secret).toString('base64')}` : null;
}

/** `prefix` is for a secret that is used as text. */
export function newSecret(format: CompiledFormat, prefix: string = SECRET_PREFIX): string {
  const bytes = randomBytes(32);
  const { secret_encoding } = format.definition;
  if (hasKeyPair(format)) return `whsk_${bytes.toString('base64')}`;
  return secret_encoding === 'text'
    ? prefix + bytes.toString('base64')
    : SECRET_PREFIX + bytes.toString(secret_encoding);
}

/**
 * URL-safe base64 has `_` among its letters, so most of such a key can pass for a prefix, and be dropped. The secret
 * itself does not say which it is. The length of a usual key tells, and else whether the prefix reads as words.
 */
export function mayBeCut({ definition }: CompiledFormat, secret: string): boolean {
  const whole = secret.replace(/^whsec_/, '').replace(/=+$/, '');
  if (definition.secret_encoding !== 'base64' || !/^[\w-]+$/.test(whole) || !whole.includes('_')) return false;
  const key = afterPrefix(whole);
  const isUsual = USUAL_KEY_LENGTHS.has(whole.length);
  return isUsual === USUAL_KEY_LENGTHS.has(key.length)
    ? !WORDS.test(whole.slice(0, whole.length - key.length))
    : isUsual;
}

/** What the format expects, if this secret is not that. */
export function secretExpected(format: CompiledFormat, secret: string): string | undefined {
  const { secret_encoding: encoding } = format.definition;
  if (hasKeyPair(format)) {
    if (!PRIVATE_KEY.test(secret)) return 'whsk_ and base64 of the 32-byte seed, or of the seed and the public key';
    const rest = keyBytes(secret).subarray(32);
    return rest.length === 0 || rest.equals(publicBytesOf(secret)) ? undefined : "the seed's own public key after it";
  }
  if (PUBLIC_KEY.test(secret)) return 'a secret, not a public key';
  if (mayBeCut(format, secret))
    return 'standard base64. If this is URL-safe base64, write + for each - and / for each _. If it has a prefix, write whsec_ in its place';
  if (encoding === 'text' || ENCODED[encoding].test(afterPrefix(secret))) return undefined;
  return `${encoding}, after any prefix that ends in _`;
}

export function signerOf(format: CompiledFormat, secret: string): Signer {
  const { algorithm, encoding } = format.definition;
  if (hasKeyPair(format)) {
    const privateKey = privateKeyOf(secret);
    return (message) => sign(null, joined(message), privateKey).toString(encoding);
  }
  const [hash, key] = [algorithm.slice('hmac-'.length), hmacKeyOf(format, secret)];
  return (message) => {
    const hmac = createHmac(hash, key);
    for (const piece of message) hmac.update(piece);
    return hmac.digest(encoding);
  };
}

function sameText(a: string, b: string): boolean {
  const [left, right] = [Buffer.from(a), Buffer.from(b)];
  return left.length === right.length && timingSafeEqual(left, right);
}

/** Nothing for what is no key of this format. Anyone could sign with an empty key, or make an HMAC with a public one. */
export function checkerOf(format: CompiledFormat, secret: string): Checker | undefined {
  const isPublic = PUBLIC_KEY.test(secret.trim());
  if (!hasKeyPair(format)) {
    if (isPublic || hmacKeyOf(format, secret).length === 0) return undefined;
    return (message, signatures) => {
      const right = signerOf(format, secret)(message);
      return signatures.some((given) => sameText(right, given));
    };
  }
  if (!isPublic && !PRIVATE_KEY.test(secret)) return undefined;
  const der = Buffer.concat([PUBLIC_DER, isPublic ? keyBytes(secret) : publicBytesOf(secret)]);
  const key = createPublicKey({ key: der, format: 'der', type: 'spki' });
  return (message, signatures) => {
    const bytes = joined(message);
    return signatures
      .slice(0, MOST_SIGNATURES)
      .some((given) => verify(null, bytes, key, Buffer.from(given, format.definition.encoding)));
  };
}
