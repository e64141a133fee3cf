import { SetupError } from '@hookline/runtime';

/** What a database URL says. `parseSettings` has checked its form. The driver reads only `connectionString`. */
export interface DatabaseUrl {
  connectionString: string;
  /** `?schema=` */
  schema: string | undefined;
  /** `?pgbouncer=true` */
  pgbouncer: boolean;
  /** `?sslrootcert=system` */
  systemAuthorities: boolean;
  /** `?channel_binding=` */
  channelBinding: string;
}

/** The driver verifies certificates in these modes, but prints a long warning that its next version will stop. */
const MODES_THAT_VERIFY = /([?&]sslmode=)(prefer|require|verify-ca)(?=&|$)/;
const SYSTEM_AUTHORITIES = /([?&])sslrootcert=system(?=&|$)/;

/** Each asks libpq for a protection that the driver would leave out in silence. */
const UNSUPPORTED = /^(require_auth|requirepeer|sslcrl|sslcrldir)=.|^gssencmode=require$/;

function checkParameters(parameters: URLSearchParams): void {
  for (const [name, value] of parameters) {
    if (UNSUPPORTED.test(`${name}=${value}`))
      throw new SetupError(`Hookline cannot honour ${name} in a Postgres URL. Remove it, and use sslmode=verify-full.`);
    if (name === 'channel_binding' && !['disable', 'prefer', 'require'].includes(value))
      throw new SetupError('In a Postgres URL, channel_binding must be disable, prefer or require.');
  }
}

export function readDatabaseUrl(url: string): DatabaseUrl {
  const parameters = new URL(url).searchParams;
  checkParameters(parameters);
  const systemAuthorities = SYSTEM_AUTHORITIES.test(url);
  const channelBinding = parameters.get('channel_binding') ?? 'disable';
  const asLibpq = parameters.get('uselibpqcompat') === 'true';
  let connectionString = (asLibpq ? url : url.replace(MODES_THAT_VERIFY, '$1verify-full')).replace(
    SYSTEM_AUTHORITIES,
    '$1',
  );
  // As in libpq, both turn TLS on. The driver takes the last of two values.
  if (systemAuthorities || (channelBinding === 'require' && !parameters.has('sslmode')))
    connectionString += '&sslmode=verify-full';
  return {
    connectionString,
    schema: parameters.get('schema') || undefined,
    pgbouncer: parameters.get('pgbouncer') === 'true',
    systemAuthorities,
    channelBinding,
  };
}
