import { queryOf, queryParts } from '@hookline/contract';

/** With no password, the user is the key. A long user often is one too. */
function inBasicAuth(base64: string): string[] {
  const [user = '', ...rest] = Buffer.from(base64, 'base64').toString('latin1').split(':');
  const password = rest.join(':');
  return password === '' || user.length >= 16 ? [user, password] : [password];
}

function inHeader(value: string): string[] {
  const [, scheme = '', credential] = /^(Basic|Bearer|Token|Api-?Key) +(.+)$/i.exec(value.trim()) ?? [];
  if (credential === undefined) return [value.trim()];
  return scheme.toLowerCase() === 'basic' ? [credential, ...inBasicAuth(credential)] : [credential];
}

const decoded = (value: string): string =>
  value.replace(/%([\da-f]{2})/gi, (_escape, hex: string) => String.fromCharCode(parseInt(hex, 16)));

/** The secrets in a request's URL and in the values of its private headers, as sent and as a receiver decodes them. */
export function secretsOfRequest(url: string, headerValues: string[]): string[] {
  const inQuery = queryParts(queryOf(url)).map(({ value }) => value);
  return [
    ...headerValues.flatMap(inHeader),
    ...inQuery.flatMap((value) => [value, decoded(value), decoded(value.replaceAll('+', ' '))]),
  ];
}
