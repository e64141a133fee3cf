import { MASK } from '@hookline/contract';
import type { EndpointSettings } from '@hookline/db';
import type { Exchange } from '@hookline/egress';
import { hasEcho, secretsOfRequest, tracesOf, type Sliced } from '@hookline/runtime';
import { headerName, type CompiledFormat } from '@hookline/signing/formats';
import type { StoredHeaders } from '../log/deliveries.ts';

const ALWAYS_MASKED = ['authorization', 'proxy-authorization', 'set-cookie'];
const SIGNATURES = new Set(['signature', 'previous_signature']);
/** For the request, and again for the response. */
const MAX_CHARACTERS = 8 * 1024;

const textOf = (value: unknown): string => [value].flat().join(', ');

/** Headers that do not fit the limit are left out, without a search. */
function* masked(headers: object, secretNames: Set<string>, traces: string[]): Sliced<Record<string, string>> {
  const kept: [string, string][] = [];
  let room = MAX_CHARACTERS;
  for (const [given, value] of Object.entries(headers)) {
    const name = given.toLowerCase();
    const fits = (text: string): boolean => name.length + text.length <= room;
    let text = secretNames.has(name) ? MASK : textOf(value);
    if (fits(text) && hasEcho(text, traces)) text = MASK;
    if (!fits(text)) continue;
    room -= name.length + text.length;
    kept.push([name, text]);
    yield;
  }
  return Object.fromEntries(kept);
}

/** Masks the endpoint's own headers and all credentials, and each header of the response that repeats one. */
export function* toStoredHeaders(
  exchange: Exchange,
  endpoint: EndpointSettings,
  format: CompiledFormat,
  traces: string[],
): Sliced<StoredHeaders> {
  const names = new Set([...ALWAYS_MASKED, ...endpoint.headerNames.map((name) => name.toLowerCase())]);
  // A bearer token is added after the request has been written.
  const all = [...traces, ...tracesOf(...secretsOfRequest('', [textOf(exchange.request.authorization)]))];
  return {
    request: yield* masked(exchange.request, names, []),
    signatures: format.headers
      .filter(({ value }) => value.some((part) => typeof part !== 'string' && SIGNATURES.has(part.name)))
      .map((header) => headerName(header, endpoint.brand).toLowerCase()),
    response: exchange.response ? yield* masked(exchange.response, names, all) : null,
    truncated: exchange.truncated,
  };
}
