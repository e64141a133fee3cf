// What start-up, `migrate` and `doctor` say about a Postgres, so that all three find the same things.
import {
  isUnavailable,
  readServerSettings,
  UnfitDatabaseError,
  type Database,
  type Installation,
} from '@hookline/db/reads';
import { errorMessage, SetupError, urlSettingName, type Settings } from '@hookline/runtime';

/** By the SQLSTATE and the message, since the driver's errors have no code, and all of PgBouncer's have the same. */
const FIXES: [RegExp, string][] = [
  [/does not support SSL/, 'turn TLS on in the server, or set sslmode=disable in the URL'],
  [/no encryption|SSL off|SSL required/, 'add sslmode=require to the URL, or let this client in through pg_hba.conf'],
  [
    /channel binding/,
    'channel_binding=require needs TLS that ends at the server, and a password stored as scram-sha-256',
  ],
  [/altnames/, 'use a host name that the certificate has, since sslmode verifies it'],
  [/(ENOENT|EACCES|EISDIR):/, 'correct the path in sslrootcert, sslcert or sslkey'],
  [/certificate/, "sslmode verifies certificates, so name the authority's file in sslrootcert or NODE_EXTRA_CA_CERTS"],
  [/unsupported startup parameter/, 'remove that parameter from the URL, since the pooler refuses it'],
  [/^3D|no such database/, 'create that database, or correct its name in the URL'],
  [
    /^28|authentication failed|no such user|SASL/,
    'correct the user and password, and percent-encode special characters',
  ],
  [/^53100/, 'make room on its disk'],
  [/^(42501|3F000)/, 'grant this user that right, or name a schema that it owns with ?schema='],
];

function fixFor(error: unknown): string | undefined {
  if (error instanceof UnfitDatabaseError) return error.fix;
  const text = `${(error as { sqlState?: string }).sqlState ?? ''} ${errorMessage(error)}`;
  return FIXES.find(([pattern]) => pattern.test(text))?.[1];
}

/** Postgres may still be starting, as after a power cut. */
export const mayPass = (error: unknown): boolean => isUnavailable(error) && !fixFor(error);

export function explainPostgresFailure(error: unknown, settings: Settings): SetupError {
  if (error instanceof SetupError) return error;
  const fix = fixFor(error) ?? 'check the URL, and that the server is running';
  const name = urlSettingName(settings, 'DATABASE_URL');
  return new SetupError(`Cannot use the Postgres in ${name} (${errorMessage(error)}): ${fix}.`);
}

export interface PostgresSetup {
  version: string;
  installation: Installation;
  /** Before a first install, that the schema is someone else's. */
  occupied: string | undefined;
  /** That `?schema=` is not followed. It is among the warnings too. */
  elsewhere: string | undefined;
  warnings: string[];
}

/** Throws if Hookline cannot work there. */
export async function inspectPostgres(db: Database, settings: Settings): Promise<PostgresSetup> {
  const [installation, server] = [await db.installation(), await readServerSettings(db)];
  if (server.readOnly) throw new UnfitDatabaseError('it is read-only', "use the primary's address");
  // SQL_ASCII keeps whatever bytes it is given.
  const storesAllText = ['UTF8', 'SQL_ASCII'].includes(server.encoding);
  if (!storesAllText && !installation.installed)
    throw new UnfitDatabaseError(`its encoding ${server.encoding} cannot store all text`, 'use a database in UTF8');
  const { schema, ignoredSchema, foreignTables, pooled } = installation;
  const name = urlSettingName(settings, 'DATABASE_URL');
  const elsewhere =
    ignoredSchema &&
    `${name} names the schema ${ignoredSchema}, but Hookline goes on using the tables that release 0.1.0 made in ${schema}: remove ?schema= from the URL.`;
  const warnings = [
    elsewhere,
    !server.fsync && 'Postgres has fsync off, so a power cut can lose events: turn it on.',
    !storesAllText &&
      `The database's encoding is ${server.encoding}, so some text is refused: restore a dump into a database in UTF8.`,
    !pooled &&
      server.maxConnections < settings.HOOKLINE_DATABASE_POOL_SIZE &&
      `Postgres allows only ${server.maxConnections} connections: lower HOOKLINE_DATABASE_POOL_SIZE until all processes together stay below that.`,
  ];
  return {
    version: server.version,
    installation,
    occupied:
      foreignTables.length > 0
        ? `The schema ${schema} in ${name} holds other tables, such as ${foreignTables.join(', ')}: add ?schema=hookline to the URL to keep Hookline's apart`
        : undefined,
    elsewhere,
    warnings: warnings.filter((warning) => typeof warning === 'string'),
  };
}

export const refusalOf = (occupied: string): string =>
  `${occupied}, or run \`hookline migrate\` to create them there all the same.`;
