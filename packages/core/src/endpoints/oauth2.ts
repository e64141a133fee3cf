import { invalid, type OAuth2Fields, type OAuth2Settings } from '@hookline/contract';
import type { EndpointRow, Keyring } from '@hookline/db';
import { parseEndpointUrl } from '@hookline/egress';
import type { Context } from '../context.ts';
import { storeUrl } from './stored-url.ts';

export type StoredOAuth2 = Pick<EndpointRow, 'oauth2' | 'clientSecret'>;
export type OAuth2Change = Partial<OAuth2Fields> | null | undefined;

export const NO_OAUTH2: StoredOAuth2 = { oauth2: null, clientSecret: null };
const FIELD = 'oauth2.token_url';

/** The query of `token_url` stays encrypted. */
export function oauth2Of({ oauth2 }: Pick<EndpointRow, 'oauth2'>): OAuth2Settings | null {
  if (oauth2 === null) return null;
  const stored = JSON.parse(oauth2) as OAuth2Settings;
  // Release 0.2.0 stored no `resource`.
  return { ...stored, resource: stored.resource ?? null };
}

/** It may wait for DNS, so it comes before the transaction. */
export async function checkTokenUrl({ guard }: Context, workspaceKey: number, given: OAuth2Change): Promise<void> {
  if (given?.token_url === undefined) return;
  const parsed = parseEndpointUrl(given.token_url, FIELD);
  if (!parsed.url.protocol.startsWith('http')) throw invalid(FIELD, 'expected a URL that starts with https://');
  if (parsed.basicAuth)
    throw invalid(FIELD, 'must not hold a user or password; give them as client_id and client_secret');
  await guard.checkRegistration(parsed, workspaceKey, FIELD);
}

/** Merges by field. The secret is for one token server, or whoever may change the URL could have it sent to them. */
export function resolveOAuth2(keyring: Keyring, id: string, kept: StoredOAuth2, given: OAuth2Change): StoredOAuth2 {
  if (given === undefined) return { oauth2: kept.oauth2, clientSecret: kept.clientSecret };
  if (given === null) return NO_OAUTH2;
  const before = oauth2Of(kept);
  const { token_url, client_id, scope, audience, resource, client_auth } = { ...before, ...given };
  const missing = "required; the endpoint has none, or has lost it because its URL's origin changes";
  if (token_url === undefined) throw invalid(FIELD, missing);
  if (client_id === undefined) throw invalid('oauth2.client_id', missing);
  if (client_auth === 'basic_raw' && client_id.includes(':'))
    throw invalid('oauth2.client_auth', 'without encoding, a colon would end the client_id; use basic or body');
  const settings: OAuth2Settings = {
    token_url: given.token_url ? storeUrl(keyring, id, new URL(token_url), before?.token_url, FIELD) : token_url,
    client_id,
    scope: scope || null,
    audience: audience || null,
    resource: resource || null,
    client_auth: client_auth ?? 'basic',
  };
  if (given.client_secret === undefined && settings.token_url !== before?.token_url)
    throw invalid('oauth2.client_secret', before ? 'send it again, since token_url changes' : missing);
  return {
    oauth2: JSON.stringify(settings),
    clientSecret: given.client_secret === undefined ? kept.clientSecret : keyring.encrypt(given.client_secret, id),
  };
}
