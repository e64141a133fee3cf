import { changeQuery, invalid, LIMITS, MASK, maskQuery, unmaskQuery } from '@hookline/contract';
import { MissingKeyError, type Keyring } from '@hookline/db';

/** What to store for a URL that a caller gives. One that has not changed keeps its text, by which changes are noticed. */
export function storeUrl(keyring: Keyring, id: string, given: URL, stored: string | undefined, field: string): string {
  if (given.search === '') return given.href;
  const before = stored && keyring.decryptUrl(stored, id);
  const url = unmaskQuery(given.href, before, field);
  if (url === before) return stored as string;
  if (url.length > LIMITS.urlLength)
    throw invalid(field, `expected at most ${LIMITS.urlLength} characters, with the values of its query`);
  return keyring.encryptUrl(url, id);
}

/** A stored URL as a caller sees it. A process that lacks the key has said so in its log, and can still list endpoints. */
export function showUrl(keyring: Keyring, id: string, stored: string, showsQuery: boolean): string {
  try {
    const url = keyring.decryptUrl(stored, id);
    return showsQuery ? url : maskQuery(url);
  } catch (error) {
    if (error instanceof MissingKeyError) return changeQuery(stored, () => MASK);
    throw error;
  }
}
