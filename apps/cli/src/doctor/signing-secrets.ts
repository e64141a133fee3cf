import { findShortKeys } from '@hookline/core/endpoints';
import type { Sql } from '@hookline/db/reads';
import type { Settings } from '@hookline/runtime';
import type { CheckResult } from './finding.ts';

export async function signingSecrets(db: Sql, settings: Settings): Promise<CheckResult> {
  const found = await findShortKeys(db, settings);
  if (found.length === 0) return ['ok', 'No endpoint signs with a short key.'];
  const names = found.map(({ endpointId, bytes }) => `${endpointId} (${bytes} ${bytes === 1 ? 'byte' : 'bytes'})`);
  return [
    'warn',
    `These endpoints sign with a short key, or with only the part of a URL-safe secret after its last _: ${names.join(', ')}. Rotate their secrets.`,
  ];
}
