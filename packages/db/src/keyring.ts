import { createCipheriv, createDecipheriv, createHash, randomBytes } from 'node:crypto';
import { changeQuery } from '@hookline/contract';

const CIPHER = 'aes-256-gcm';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

export class MissingKeyError extends Error {
  constructor(keyId: string) {
    super(
      `Stored secrets were encrypted with a key (id ${keyId}) that is not in HOOKLINE_ENCRYPTION_KEY. Add it to the list.`,
    );
  }
}

/**
 * Encrypts with the first key and decrypts with any. The stored form is `v1.<key id>.<base64 of nonce, tag, text>`.
 * `owner`, an endpoint's id, is authenticated too, so that a value cannot be moved to another row.
 */
export class Keyring {
  readonly #keys: { id: string; key: Buffer }[];

  constructor(base64Keys: readonly string[]) {
    this.#keys = base64Keys
      .map((text) => Buffer.from(text, 'base64'))
      .map((key) => ({ id: createHash('sha256').update(key).digest('hex').slice(0, 8), key }));
  }

  encrypt(plain: string, owner: string): string {
    const [first] = this.#keys;
    if (!first) throw new RangeError('The keyring is empty.');
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv(CIPHER, first.key, nonce).setAAD(Buffer.from(owner));
    const text = Buffer.concat([cipher.update(plain), cipher.final()]);
    return `v1.${first.id}.${Buffer.concat([nonce, cipher.getAuthTag(), text]).toString('base64')}`;
  }

  decrypt(stored: string, owner: string): string {
    const [, keyId = '', base64 = ''] = stored.split('.');
    const found = this.#keys.find(({ id }) => id === keyId);
    if (!found) throw new MissingKeyError(keyId);
    const bytes = Buffer.from(base64, 'base64');
    const decipher = createDecipheriv(CIPHER, found.key, bytes.subarray(0, NONCE_BYTES), { authTagLength: TAG_BYTES })
      .setAAD(Buffer.from(owner))
      .setAuthTag(bytes.subarray(NONCE_BYTES, NONCE_BYTES + TAG_BYTES));
    return Buffer.concat([decipher.update(bytes.subarray(NONCE_BYTES + TAG_BYTES)), decipher.final()]).toString();
  }

  /** Nothing if its key is not in the list. */
  tryDecrypt(stored: string, owner: string): string | undefined {
    return this.has(stored.split('.')[1] ?? '') ? this.decrypt(stored, owner) : undefined;
  }

  /** Only the query is encrypted, in its place. So the host can be read without a key, and a new query is a new text. */
  encryptUrl(url: string, owner: string): string {
    return changeQuery(url, (query) => this.encrypt(query, owner));
  }

  decryptUrl(stored: string, owner: string): string {
    return changeQuery(stored, (query) => this.decrypt(query, owner));
  }

  /** Whether it is encrypted with the first key. */
  isCurrent(stored: string): boolean {
    return stored.split('.')[1] === this.#keys[0]?.id;
  }

  has(keyId: string): boolean {
    return this.#keys.some(({ id }) => id === keyId);
  }
}
