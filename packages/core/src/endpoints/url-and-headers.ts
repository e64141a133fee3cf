import { invalid, MASK, originOf, type UpdateEndpoint } from '@hookline/contract';
import { Keyring, type EndpointRow } from '@hookline/db';
import { parseEndpointUrl, type EndpointUrl } from '@hookline/egress';
import { isFormatHeader } from '@hookline/signing';
import { headerName, isTransportHeader, type CompiledFormat } from '@hookline/signing/formats';
import type { Context } from '../context.ts';
import { storeUrl } from './stored-url.ts';

export type Target = Pick<EndpointRow, 'url' | 'basicAuth' | 'headers' | 'headerNames'>;

/** Refuses a URL that is malformed, or that leads to an address which may not be reached. */
export async function checkUrl({ guard }: Context, workspaceKey: number, text: string): Promise<EndpointUrl> {
  const parsed = parseEndpointUrl(text);
  await guard.checkRegistration(parsed, workspaceKey);
  return parsed;
}

function resolveHeaders(
  given: Record<string, string>,
  brand: string,
  readStored: () => Record<string, string>,
): [string, string][] {
  const seen = new Set<string>();
  return Object.entries(given).map(([name, value]) => {
    const field = `headers.${name}`;
    if (isTransportHeader(name) || name.toLowerCase() === 'user-agent' || isFormatHeader(name, brand))
      throw invalid(field, 'every delivery has this header already; choose another name');
    if (seen.has(name.toLowerCase())) throw invalid(field, 'given twice; header names ignore case');
    seen.add(name.toLowerCase());
    if (value !== MASK) return [name, value];
    const stored = Object.entries(readStored()).find(([storedName]) => storedName.toLowerCase() === name.toLowerCase());
    if (!stored)
      throw invalid(field, `${MASK} stands for a stored value, and there is none for this origin; send the value`);
    return [name, stored[1]];
  });
}

/** The format's header would win. Stored headers are not checked, so that a change of the format stays possible. */
export function checkHeadersAreFree(given: UpdateEndpoint['headers'], format: CompiledFormat, brand: string): void {
  const taken = format.headers.map((header) => headerName(header, brand).toLowerCase());
  const name = Object.keys(given ?? {}).find((each) => taken.includes(each.toLowerCase()));
  if (name) throw invalid(`headers.${name}`, `the endpoint's format sets ${name} itself; choose another name`);
}

/** Where deliveries go, and with what credentials. Those are for one origin, and do not follow the URL to another. */
export function resolveTarget(
  keyring: Keyring,
  endpoint: Target & { id: string; brand: string },
  parsed: EndpointUrl | undefined,
  body: Pick<UpdateEndpoint, 'headers' | 'has_basic_auth'>,
): Target {
  const { id } = endpoint;
  const moved = parsed !== undefined && originOf(parsed.url) !== originOf(new URL(endpoint.url));
  const kept = moved ? { basicAuth: null, headers: null, headerNames: [] } : endpoint;
  const basicAuth = parsed?.basicAuth
    ? keyring.encrypt(parsed.basicAuth, id)
    : body.has_basic_auth === false
      ? null
      : kept.basicAuth;
  const target: Target = {
    url: parsed ? storeUrl(keyring, id, parsed.url, endpoint.url, 'url') : endpoint.url,
    basicAuth,
    headers: kept.headers,
    headerNames: kept.headerNames,
  };
  if (body.headers !== undefined) {
    const readStored = (): Record<string, string> =>
      kept.headers ? (JSON.parse(keyring.decrypt(kept.headers, id)) as Record<string, string>) : {};
    const headers = resolveHeaders(body.headers ?? {}, endpoint.brand, readStored);
    target.headers = headers.length > 0 ? keyring.encrypt(JSON.stringify(Object.fromEntries(headers)), id) : null;
    target.headerNames = headers.map(([name]) => name);
  }
  if (basicAuth && target.headerNames.some((name) => name.toLowerCase() === 'authorization')) {
    throw invalid('headers.Authorization', "the URL's user and password are sent in this header; drop one of the two");
  }
  return target;
}
