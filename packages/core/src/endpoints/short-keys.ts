import type { Sql } from '@hookline/db';
import type { Settings } from '@hookline/runtime';
import { hasKeyPair, hmacKeyOf, mayBeCut, type CompiledFormat } from '@hookline/signing/formats';
import { keyringOf } from '../context.ts';
import { readFormat } from '../formats/find-format.ts';
import { everyEndpoint } from './find-endpoint.ts';

const SAFE_KEY_BYTES = 16;

export interface ShortKey {
  endpointId: string;
  bytes: number;
}

/** The endpoints whose secret gives a short key, or has been cut to a part of the key that was meant. */
export async function findShortKeys(sql: Sql, settings: Settings): Promise<ShortKey[]> {
  const keyring = keyringOf(settings);
  const formats = new Map<string, CompiledFormat | undefined>();
  const found: ShortKey[] = [];
  for await (const endpoint of everyEndpoint(sql)) {
    const format = formats.get(endpoint.format) ?? (await readFormat(sql, endpoint.format));
    formats.set(endpoint.format, format);
    if (!format || hasKeyPair(format) || endpoint.secret === null) continue;
    const secret = keyring.decrypt(endpoint.secret, endpoint.id);
    const bytes = hmacKeyOf(format, secret).length;
    if (bytes < SAFE_KEY_BYTES || mayBeCut(format, secret)) found.push({ endpointId: endpoint.id, bytes });
  }
  return found;
}
