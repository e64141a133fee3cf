import type { Sql } from '../database.ts';
import { statement } from '../statement.ts';

export interface ServerSettings {
  version: string;
  encoding: string;
  readOnly: boolean;
  fsync: boolean;
  /** The least of the server's, the database's and the user's limits. */
  maxConnections: number;
}

const read = statement<object, ServerSettings>(
  `SELECT current_setting('server_version') AS version, current_setting('server_encoding') AS encoding,
          current_setting('transaction_read_only')::boolean AS read_only, current_setting('fsync')::boolean AS fsync,
          least(
            current_setting('max_connections')::int,
            (SELECT nullif(datconnlimit, -1) FROM pg_database WHERE datname = current_database()),
            (SELECT nullif(rolconnlimit, -1) FROM pg_roles WHERE rolname = session_user)
          ) AS max_connections`,
);

export const readServerSettings = (sql: Sql): Promise<ServerSettings> => read.first(sql, {}) as Promise<ServerSettings>;
