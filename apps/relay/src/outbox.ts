// The relay's statements. Each stands alone, with no transaction, lock or session setting that outlasts it. So they pass
// through any pooler, and a relay that hangs holds nothing in the application's database.
import { LIMITS } from '@hookline/contract';
import { readDatabaseUrl } from '@hookline/db/reads';
import pg from 'pg';
import { WORKSPACE } from './table.ts';

export interface Row {
  id: string;
  /** Changes whenever the row does. */
  version: string;
  workspace_id: string | null;
  type: string | null;
  /** Also null if it is too large to be worth reading. */
  data: string | null;
  bytes: number | null;
  idempotency_key: string | null;
  default_key: string | null;
  resource_id: string | null;
  ordering_key: string | null;
}

export interface Refusal {
  row: Row;
  error: string;
}

const CONNECTIONS = 4;
const TIMEOUT_MS = 10_000;
/** A read ends at about this much data. */
const READ_BYTES = 2 * LIMITS.dataBytes;
/** Cut just past the API's limit, so that a value of any size is refused as too long. */
const SHORT_COLUMNS = ['workspace_id', 'type', 'idempotency_key', 'resource_id', 'ordering_key']
  .map((name) => `left(${name}::text, 256) AS ${name}`)
  .join(', ');

export class Outbox {
  readonly #pool: pg.Pool;
  readonly #table: string;

  constructor(url: string) {
    const { driver, schema } = readDatabaseUrl(url);
    this.#table = `${schema ? `${pg.escapeIdentifier(schema)}.` : ''}hookline_outbox`;
    this.#pool = new pg.Pool({
      ...driver,
      application_name: 'hookline relay',
      max: CONNECTIONS,
      connectionTimeoutMillis: TIMEOUT_MS,
      query_timeout: TIMEOUT_MS,
    });
    // The pool replaces an idle connection that breaks.
    this.#pool.on('error', () => {});
  }

  /** The next workspaces that have waiting rows. It takes one step in the index for each, however many rows that has. */
  async workspacesAfter(after: string, limit: number): Promise<string[]> {
    const next = (previous: string): string =>
      `(SELECT ${WORKSPACE} FROM ${this.#table} WHERE error IS NULL AND ${WORKSPACE} > ${previous} ORDER BY 1 LIMIT 1)`;
    const { rows } = await this.#pool.query<{ name: string }>(
      `WITH RECURSIVE found (name) AS (
         SELECT ${next('$1')} UNION ALL SELECT ${next('found.name')} FROM found WHERE found.name IS NOT NULL
       )
       SELECT name FROM found WHERE name IS NOT NULL LIMIT $2`,
      [after, limit],
    );
    return rows.map(({ name }) => name);
  }

  /** The oldest waiting rows of each workspace, with none left out between them. The workspaces share `limit` equally. */
  async oldestRows(workspaces: string[], limit: number): Promise<Row[]> {
    // Given `=` in place of BETWEEN, the planner may walk the primary key, through the backlogs of other workspaces.
    const { rows } = await this.#pool.query<Row>(
      `WITH oldest AS (
         SELECT o.*, row_number() OVER (PARTITION BY w.name ORDER BY o.id) AS place
         FROM unnest($1::text[]) AS w (name), LATERAL (
           SELECT id, xmin::text AS version, default_key, ${SHORT_COLUMNS}, octet_length(data::text) AS bytes,
             CASE WHEN octet_length(data::text) <= $3 THEN data::text END AS data
           FROM ${this.#table} WHERE error IS NULL AND ${WORKSPACE} BETWEEN w.name AND w.name
           ORDER BY ${WORKSPACE}, id LIMIT $2
         ) o
       )
       SELECT * FROM (SELECT *, sum(coalesce(octet_length(data), 0)) OVER (ORDER BY place, id) AS total FROM oldest) summed
       WHERE total <= $4 ORDER BY id`,
      [workspaces, Math.floor(limit / workspaces.length), LIMITS.dataBytes, READ_BYTES],
    );
    return rows;
  }

  /**
   * Gives how many were deleted. After a restore or a failover an id may belong to a new row, hence the key.
   * A row that someone has locked is left for a later round.
   */
  async remove(rows: Row[]): Promise<number> {
    const { rowCount } = await this.#pool.query(
      `DELETE FROM ${this.#table} WHERE id = ANY (ARRAY(
         SELECT o.id FROM unnest($1::bigint[], $2::uuid[]) AS sent (id, key), LATERAL (
           SELECT id FROM ${this.#table} WHERE id = sent.id AND default_key IS NOT DISTINCT FROM sent.key
           FOR UPDATE SKIP LOCKED
         ) o
       ))`,
      [rows.map(({ id }) => id), rows.map(({ default_key }) => default_key)],
    );
    return rowCount ?? 0;
  }

  /** Gives how many were marked. A row that has been corrected since it was read is not. */
  async markRefused(refusals: Refusal[]): Promise<number> {
    const { rowCount } = await this.#pool.query(
      `UPDATE ${this.#table} target SET error = refused.error
       FROM unnest($1::bigint[], $2::text[], $3::text[]) AS refused (id, version, error), LATERAL (
         SELECT id FROM ${this.#table} WHERE id = refused.id AND xmin::text = refused.version FOR UPDATE SKIP LOCKED
       ) o
       WHERE target.id = o.id AND target.id = ANY ($1)`,
      [
        refusals.map(({ row }) => row.id),
        refusals.map(({ row }) => row.version),
        // A message may quote a key of the data, and Postgres stores no NUL.
        refusals.map(({ error }) => error.replaceAll('\0', '\\u0000')),
      ],
    );
    return rowCount ?? 0;
  }

  async count(): Promise<{ waiting: number; refused: number }> {
    const { rows } = await this.#pool.query<{ total: string; refused: string }>(
      `SELECT count(*) AS total, count(error) AS refused FROM ${this.#table}`,
    );
    const [total, refused] = [Number(rows[0]?.total), Number(rows[0]?.refused)];
    return { waiting: total - refused, refused };
  }

  /** Runs each statement on no rows. It throws if the table, a column or a right is missing, or the server is read-only. */
  async check(): Promise<void> {
    await this.oldestRows([''], 1);
    await this.remove([]);
    await this.markRefused([]);
  }

  /** The first column whose type would let rows be read, but not in order, or not be deleted or marked. */
  async unfitColumn(): Promise<{ name: string; found: string; expected: string } | undefined> {
    const { rows } = await this.#pool.query<{ name: string; found: string; expected: string }>(
      `SELECT name, format_type(atttypid, atttypmod) AS found, expected
       FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid, LATERAL (VALUES
         ('id', 'bigint GENERATED ALWAYS AS IDENTITY', typcategory = 'N'),
         ('workspace_id', 'text', typcategory = 'S'),
         ('default_key', 'uuid', 'uuid'::regtype IN (atttypid, typbasetype)),
         ('error', 'text', typcategory = 'S' AND atttypmod = -1)
       ) AS wanted (name, expected, fits)
       WHERE attrelid = $1::regclass AND attname = name AND NOT fits ORDER BY attnum LIMIT 1`,
      [this.#table],
    );
    return rows[0];
  }

  /** Whether row-level security may hide rows from this user, which no statement would report. */
  async hidesRows(): Promise<boolean> {
    const { rowCount } = await this.#pool.query(
      `SELECT WHERE row_security_active($1::regclass) AND NOT EXISTS (
         SELECT FROM pg_policy, unnest(polroles) AS role
         WHERE polrelid = $1::regclass AND polcmd = '*' AND polpermissive AND pg_get_expr(polqual, polrelid) = 'true'
           AND CASE WHEN role = 0 THEN true ELSE pg_has_role(role, 'USAGE') END
       )`,
      [this.#table],
    );
    return rowCount === 1;
  }

  close(): Promise<void> {
    return this.#pool.end();
  }
}
