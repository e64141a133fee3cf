import { createHash, createHmac, randomBytes } from 'node:crypto';
import { requireSetting, type Settings } from '@hookline/runtime';

export function generateKey(kind: 'key' | 'portal' | 'operator' | 'session', prefix: string = 'hl_'): string {
  return `${prefix}${kind}_${randomBytes(24).toString('hex')}`;
}

/**
 * Only this is stored of a key. A session or a portal token that an admin key has made is hashed with that key, so it
 * ends when that key is no longer accepted.
 */
export function hashKey(key: string, adminKey?: string): string {
  return (adminKey === undefined ? createHash('sha256') : createHmac('sha256', adminKey)).update(key).digest('base64');
}

export function adminKeysOf(settings: Settings): string[] {
  const previous = settings.HOOKLINE_PREVIOUS_ADMIN_KEY;
  return [requireSetting(settings, 'HOOKLINE_ADMIN_KEY'), ...(previous ? [previous] : [])];
}

/** Every hash under which one of the keys may be stored, with that key and the admin key that went into it. */
export function possibleHashes(keys: string[], settings: Settings): Map<string, { key: string; adminKey?: string }> {
  return new Map(
    [undefined, ...adminKeysOf(settings)].flatMap((adminKey) =>
      keys.map((key) => [hashKey(key, adminKey), { key, adminKey }] as const),
    ),
  );
}
