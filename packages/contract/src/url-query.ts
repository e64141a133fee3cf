// A URL's query often holds a token. These work on its text, since what is sent and signed must not be encoded anew.
import { invalid } from './errors.ts';
import { MASK } from './schemas/endpoints.ts';

export interface QueryPart {
  /** With its `=`. Empty for a part that is only a value, as in `?TOKEN`. */
  name: string;
  value: string;
}

const QUERY = /^([^?#]*\?)([^#]+)/;
/** The `=` at the end of this is padding, and what comes before it is no name. */
const BARE_BASE64 = /^[^=]{14,}={1,2}$/;

/** `url.origin` is the text `null` for every scheme but the web's, so that any two brokers would seem to be one. */
export const originOf = (url: URL): string => `${url.protocol}//${url.host}`;

export const queryOf = (url: string): string => QUERY.exec(url)?.[2] ?? '';

/** Leaves a URL without a query as it is. */
export function changeQuery(url: string, change: (query: string) => string): string {
  return url.replace(QUERY, (_whole, start: string, query: string) => start + change(query));
}

export function queryParts(query: string): QueryPart[] {
  return query.split('&').map((part) => {
    const valueStart = BARE_BASE64.test(part) ? 0 : part.indexOf('=') + 1;
    return { name: part.slice(0, valueStart), value: part.slice(valueStart) };
  });
}

function changeValues(url: string, change: (part: QueryPart) => string): string {
  const write = (part: QueryPart): string => (part.name + part.value === '' ? '' : part.name + change(part));
  return changeQuery(url, (query) => queryParts(query).map(write).join('&'));
}

export const maskQuery = (url: string): string => changeValues(url, () => MASK);

/** Puts the values of `storedUrl` in place of the masks. Of a repeated name, each takes the value at its own place. */
export function unmaskQuery(url: string, storedUrl: string | undefined, field: string): string {
  const isSameOrigin = storedUrl !== undefined && originOf(new URL(storedUrl)) === originOf(new URL(url));
  const stored = isSameOrigin ? queryParts(queryOf(storedUrl)).filter(({ name, value }) => name + value !== '') : [];
  return changeValues(url, ({ name, value }) => {
    const at = stored.findIndex((part) => part.name === name);
    const [kept] = at < 0 ? [] : stored.splice(at, 1);
    // Some libraries encode the stars when they put a URL together again.
    if (value.replace(/%2a/gi, '*') !== MASK) return value;
    if (kept) return kept.value;
    throw invalid(
      field,
      `${name.slice(0, 100)}${MASK} in the query stands for a stored value, and there is none for this origin; send the value`,
    );
  });
}
