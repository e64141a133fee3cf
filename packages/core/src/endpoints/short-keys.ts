import { listEndpointsWithSecrets, Keyring, type Sql } from '@hookline/db';
import { requireSetting, type Settings } from '@hookline/runtime';
import { hasKeyPair, hmacKeyOf, mayBeCut, type CompiledFormat } from '@hookline/signing/formats';
import { readFormat } from '../formats/find-format.ts';

const SAFE_KEY_BYTES = 16;

export interface ShortKey {
  endpointId: string;
  bytes: number;
}

/** The endpoints whose secret gives a short key, or has been cut to a part of the key that was meant. */
export async function findShortKeys(sql: Sql, settings: Settings): Promise<ShortKey[]> {
  const keyring = new Keyring(requireSetting(settings, 'HOOKLINE_ENCRYPTION_KEY'));
  const formats = new Map<string, CompiledFormat | undefined>();
  const found: ShortKey[] = [];
  for (let after = ''; ;) {
    const page = await listEndpointsWithSecrets(sql, after, 500);
    if (page.length === 0) return found;
    for (const endpoint of page) {
      after = endpoint.id;
      const format = formats.get(endpoint.format) ?? (await readFormat(sql, endpoint.format));
      formats.set(endpoint.format, format);
      if (!format || hasKeyPair(format) || endpoint.secret === null) continue;
      const secret = keyring.decrypt(endpoint.secret, endpoint.id);
      const bytes = hmacKeyOf(format, secret).length;
      if (bytes < SAFE_KEY_BYTES || mayBeCut(format, secret)) found.push({ endpointId: endpoint.id, bytes });
    }
  }
}
