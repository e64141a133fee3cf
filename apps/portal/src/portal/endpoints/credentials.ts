import type { OAuth2Fields, TlsFields } from '@hookline/contract';
import type { Entries } from '../../components/entries.ts';
import { FieldError } from '../../text/faults.ts';

export function readOAuth2(entries: Entries): OAuth2Fields | null {
  if (!entries.has('uses_oauth2')) return null;
  return {
    token_url: entries.text('oauth2.token_url'),
    client_id: entries.text('oauth2.client_id'),
    client_secret: entries.text('oauth2.client_secret'),
    scope: entries.text('oauth2.scope') || null,
    audience: entries.text('oauth2.audience') || null,
    resource: entries.text('oauth2.resource') || null,
    client_auth: (entries.text('oauth2.client_auth') || 'basic') as OAuth2Fields['client_auth'],
  };
}

/** Only what was changed, so that a new secret does not undo someone else's change to the scope. */
export function readOAuth2Changes(entries: Entries): Partial<OAuth2Fields> | null {
  return readOAuth2(entries) && entries.changes((each) => readOAuth2(each) ?? {});
}

/** Nothing stored is shown, so an empty field keeps what is there. */
export function readTls(entries: Entries): TlsFields | undefined {
  const read = (name: string, drop: string): string | null | undefined => {
    if (!entries.has(drop)) return entries.text(name) || undefined;
    if (entries.has(name)) throw new FieldError(name, 'Either replace it or remove it.');
    return null;
  };
  const tls = {
    client_cert: read('tls.client_cert', 'drop_client_cert'),
    client_key: read('tls.client_key', 'drop_client_cert'),
    ca: read('tls.ca', 'drop_ca'),
  };
  return Object.values(tls).some((value) => value !== undefined) ? tls : undefined;
}
