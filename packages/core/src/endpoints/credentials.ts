import { invalid, originOf, type Policy, type UpdateEndpoint } from '@hookline/contract';
import { headerName, type CompiledFormat } from '@hookline/signing/formats';
import type { Context } from '../context.ts';
import { NO_DESTINATION, resolveDestination, type StoredDestination } from './destination.ts';
import { NO_OAUTH2, resolveOAuth2, type StoredOAuth2 } from './oauth2.ts';
import { resolveTls, withoutClientCertificate, type StoredTls } from './tls.ts';
import type { Target } from './url-and-headers.ts';

type Credentials = StoredOAuth2 & StoredTls & StoredDestination;

export const NO_CREDENTIALS: Credentials = { ...NO_OAUTH2, ...NO_DESTINATION, tls: null, clientKey: null };

const hasAuthorization = (names: string[]): boolean => names.some((name) => name.toLowerCase() === 'authorization');
const formatAuthorizes = (format: CompiledFormat, brand: string): boolean =>
  hasAuthorization(format.headers.map((header) => headerName(header, brand)));

function otherAuthorization(target: Target, format: CompiledFormat, brand: string): string | undefined {
  if (target.basicAuth) return "the URL's user and password";
  if (hasAuthorization(target.headerNames)) return 'headers.Authorization';
  return formatAuthorizes(format, brand) ? "the endpoint's format" : undefined;
}

/** OAuth2, TLS and the destination after a change. As a URL's password does, the client's secret and key stay with one origin. */
export function resolveCredentials(
  context: Context,
  before: Credentials & { id: string; url: string; brand: string },
  after: { target: Target; format: CompiledFormat; policy: Policy },
  fields: Pick<UpdateEndpoint, 'oauth2' | 'tls' | 'destination'>,
): Credentials {
  const { keyring, clock } = context;
  const destination = resolveDestination(context, before, after, fields.destination);
  const moved = originOf(new URL(after.target.url)) !== originOf(new URL(before.url));
  const kept = moved ? { ...NO_OAUTH2, ...withoutClientCertificate(before) } : before;
  const oauth2 = resolveOAuth2(keyring, before.id, kept, fields.oauth2);
  if (oauth2.oauth2 && destination.destination)
    throw invalid('oauth2', 'a destination takes no token; drop one of the two');
  const rival = oauth2.oauth2 && otherAuthorization(after.target, after.format, before.brand);
  if (rival) throw invalid('oauth2', `its token and ${rival} both need the Authorization header; drop one of the two`);
  if (!destination.destination && after.target.basicAuth && formatAuthorizes(after.format, before.brand))
    throw invalid(
      'url',
      "its password and the endpoint's format both need the Authorization header; drop one of the two",
    );
  return { ...oauth2, ...destination, ...resolveTls(keyring, before.id, kept, fields.tls, clock.now()) };
}
