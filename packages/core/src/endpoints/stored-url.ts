import { changeQuery, invalid, LIMITS, MASK, maskQuery, unmaskQuery } from '@hookline/contract';
import { MissingKeyError, type Keyring } from '@hookline/db';

/** Nothing if its encryption key is lost. The endpoint must still be listed then, and take a new URL. */
function readUrl(keyring: Keyring, id: string, stored: string): string | undefined {
  try {
    return keyring.decryptUrl(stored, id);
  } catch (error) {
    if (error instanceof MissingKeyError) return undefined;
    throw error;
  }
}

/** What to store for a URL that a caller gives. One that has not changed keeps its text, by which changes are noticed. */
export function storeUrl(keyring: Keyring, id: string, given: URL, stored: string | undefined, field: string): string {
  if (given.search === '') return given.href;
  const before = stored && readUrl(keyring, id, stored);
  const url = unmaskQuery(given.href, before, field);
  if (url === before) return stored as string;
  if (url.length > LIMITS.urlLength)
    throw invalid(field, `expected at most ${LIMITS.urlLength} characters, with the values of its query`);
  return keyring.encryptUrl(url, id);
}

/** A stored URL as a caller sees it. */
export function showUrl(keyring: Keyring, id: string, stored: string, showsQuery: boolean): string {
  const url = readUrl(keyring, id, stored);
  if (url === undefined) return changeQuery(stored, () => MASK);
  return showsQuery ? url : maskQuery(url);
}
