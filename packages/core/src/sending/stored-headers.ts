import { MASK } from '@hookline/contract';
import type { EndpointSettings } from '@hookline/db';
import type { Exchange } from '@hookline/egress';
import { hasEcho, secretsOfRequest, tracesOf } from '@hookline/runtime';
import { headerName, type CompiledFormat } from '@hookline/signing/formats';
import type { StoredHeaders } from '../log/deliveries.ts';

const ALWAYS_MASKED = ['authorization', 'proxy-authorization', 'set-cookie'];
const SIGNATURES = new Set(['signature', 'previous_signature']);
/** For the request, and again for the response. */
const MAX_CHARACTERS = 8 * 1024;

const textOf = (value: unknown): string => [value].flat().join(', ');

/** Headers that do not fit the limit are left out. */
function masked(headers: object, isSecret: (name: string, text: string) => boolean): Record<string, string> {
  const kept: [string, string][] = [];
  let room = MAX_CHARACTERS;
  for (const [given, value] of Object.entries(headers)) {
    const name = given.toLowerCase();
    const text = isSecret(name, textOf(value)) ? MASK : textOf(value);
    if (name.length + text.length > room) continue;
    room -= name.length + text.length;
    kept.push([name, text]);
  }
  return Object.fromEntries(kept);
}

/** Masks the endpoint's own headers and all credentials, and each header of the response that repeats one. */
export function toStoredHeaders(
  exchange: Exchange,
  endpoint: EndpointSettings,
  format: CompiledFormat,
  traces: string[],
): StoredHeaders {
  const names = new Set([...ALWAYS_MASKED, ...endpoint.headerNames.map((name) => name.toLowerCase())]);
  // A bearer token is added after the request has been written.
  const all = [...traces, ...tracesOf(...secretsOfRequest('', [textOf(exchange.request.authorization)]))];
  const inResponse = (name: string, text: string): boolean => names.has(name) || hasEcho(text, all);
  return {
    request: masked(exchange.request, (name) => names.has(name)),
    signatures: format.headers
      .filter(({ value }) => value.some((part) => typeof part !== 'string' && SIGNATURES.has(part.name)))
      .map((header) => headerName(header, endpoint.brand).toLowerCase()),
    response: exchange.response ? masked(exchange.response, inResponse) : null,
    truncated: exchange.truncated,
  };
}
