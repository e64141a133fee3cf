import { createHash } from 'node:crypto';
import type { EndpointSettings, Keyring } from '@hookline/db';
import type { Address, Grant, TlsIdentity } from '@hookline/egress';
import { destinationOf } from '../endpoints/destination.ts';
import { oauth2Of } from '../endpoints/oauth2.ts';
import { tlsOf } from '../endpoints/tls.ts';

/** Made of stored values, so that tokens and connections outlast a change to anything else in the workspace. */
const nameOf = (...stored: (string | null)[]): string =>
  createHash('sha256').update(JSON.stringify(stored)).digest('base64');

export function identityOf(keyring: Keyring, endpoint: EndpointSettings): TlsIdentity | undefined {
  const { id, tls, clientKey } = endpoint;
  if (tls === null) return undefined;
  const { chain, ca } = tlsOf(endpoint);
  const key = clientKey === null ? undefined : keyring.decrypt(clientKey, id);
  return { name: nameOf(id, tls), cert: chain?.pem, key, ca: ca?.pem };
}

function grantOf(keyring: Keyring, endpoint: EndpointSettings): Grant | undefined {
  const { id, url, oauth2, clientSecret, tls } = endpoint;
  const settings = oauth2Of(endpoint);
  if (settings === null || clientSecret === null) return undefined;
  return {
    endpointId: id,
    name: nameOf(id, url, oauth2, clientSecret, tls),
    client: {
      ...settings,
      token_url: keyring.decryptUrl(settings.token_url, id),
      client_secret: keyring.decrypt(clientSecret, id),
    },
  };
}

export function addressOf(keyring: Keyring, endpoint: EndpointSettings): Address {
  const { id, url, basicAuth, destination, tls } = endpoint;
  const settings = destinationOf(keyring, endpoint);
  if (!settings) return { name: id, settings: { type: 'http' }, grant: grantOf(keyring, endpoint) };
  const name = nameOf(id, url, basicAuth, destination, tls);
  if (basicAuth === null) return { name, settings };
  const [user = '', ...rest] = Buffer.from(keyring.decrypt(basicAuth, id), 'base64').toString().split(':');
  return { name, settings, login: { user, password: rest.join(':') } };
}
