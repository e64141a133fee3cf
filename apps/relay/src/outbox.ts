// The relay's statements. They read text as bytes, because Postgres fails a whole statement for one value that it cannot
// send as UTF-8, and a database in SQL_ASCII stores any bytes.
import { LIMITS } from '@hookline/contract';
import { readDatabaseUrl } from '@hookline/db/reads';
import pg from 'pg';
import { inAscii, type Counts, type Refusal } from './source.ts';
import { Statements } from './statements.ts';
import { WORKSPACE } from './table.ts';

export interface Row {
  id: string;
  /** Changes whenever the row does. */
  version: string;
  /** Like the other text columns, in UTF-8 unless the row is wrong. */
  workspace_id: Buffer | null;
  type: Buffer | null;
  /** Also null if it is too large to be worth reading. */
  data: Buffer | null;
  bytes: number | null;
  /** The same for the column `data_before`, which a table may lack. */
  data_before: Buffer | null;
  bytes_before: number | null;
  idempotency_key: Buffer | null;
  default_key: string | null;
  resource_id: Buffer | null;
  ordering_key: Buffer | null;
  /** Set if a column has a byte that means nothing in the database's encoding. It is Postgres's message. */
  unreadable?: string;
}

/** A read ends at about this much data. */
const READ_BYTES = 2 * LIMITS.dataBytes;
/** For the dates and punctuation of `data_before`, which the API does not count. */
const ROOM_FOR_DATES = 64 * 1024;
/** Cut past the API's limit even where `left` counts bytes, so that a value of any size is refused as too long. */
export const SHORT_COLUMN_LENGTH = 1024;
const SHORT_COLUMNS = ['workspace_id', 'type', 'idempotency_key', 'resource_id', 'ordering_key'];
const UNTRANSLATABLE_CHARACTER = '22P05';

const AS_STORED = 'getdatabaseencoding()';
const AS_UTF8 = `CASE ${AS_STORED} WHEN 'SQL_ASCII' THEN 'SQL_ASCII' ELSE 'UTF8' END`;

/** A workspace's name has one character for each stored byte, so that any name can be asked for again. */
const bytesOf = (name: string): Buffer => Buffer.from(name, 'latin1');
/** `convert_from` alone would bring the collation "C", which the index does not have. */
const nameFrom = (bytes: string): string => `textin(textout(convert_from(${bytes}, ${AS_STORED})))`;

export class Outbox {
  readonly #statements: Statements;
  readonly #table: string;

  constructor(databaseUrl: string) {
    const url = readDatabaseUrl(databaseUrl);
    this.#table = `${url.schema ? `${pg.escapeIdentifier(url.schema)}.` : ''}hookline_outbox`;
    this.#statements = new Statements(url);
  }

  /** The next workspaces that have waiting rows. It takes one step in the index for each, however many rows that has. */
  async workspacesAfter(after: string, limit: number): Promise<string[]> {
    const next = (previous: string): string =>
      `(SELECT ${WORKSPACE} FROM ${this.#table} WHERE error IS NULL AND ${WORKSPACE} > ${previous} ORDER BY 1 LIMIT 1)`;
    const { rows } = await this.#statements.run<{ name: Buffer }>(
      `WITH RECURSIVE found (name) AS (
         SELECT ${next(`(SELECT ${nameFrom('$1')})`)} UNION ALL SELECT ${next('found.name')} FROM found WHERE found.name IS NOT NULL
       )
       SELECT convert_to(name, ${AS_STORED}) AS name FROM found WHERE name IS NOT NULL LIMIT $2`,
      [bytesOf(after), limit],
    );
    return rows.map(({ name }) => name.toString('latin1'));
  }

  /** The oldest waiting rows of each workspace, with none left out between them. The workspaces share `limit` equally. */
  async oldestRows(workspaces: string[], limit: number): Promise<Row[]> {
    try {
      return await this.#readRows(workspaces, limit, AS_UTF8);
    } catch (error) {
      // Encodings such as WIN1252 have gaps. The read is narrowed down until it ends before the row, or is that row.
      if (!(error instanceof pg.DatabaseError) || error.code !== UNTRANSLATABLE_CHARACTER || workspaces.length > 1)
        throw error;
      if (limit > 1) return this.oldestRows(workspaces, Math.floor(limit / 2));
      return this.#findUnreadable(workspaces, error.message);
    }
  }

  /** Another relay may have marked the row meanwhile, so it must be the same one before and after a read that fails. */
  async #findUnreadable(workspaces: string[], unreadable: string): Promise<Row[]> {
    const [before] = await this.#readRows(workspaces, 1, AS_STORED);
    try {
      return await this.#readRows(workspaces, 1, AS_UTF8);
    } catch (error) {
      if ((error as pg.DatabaseError).code !== UNTRANSLATABLE_CHARACTER) throw error;
      const [after] = await this.#readRows(workspaces, 1, AS_STORED);
      return after && after.id === before?.id && after.version === before.version ? [{ ...after, unreadable }] : [];
    }
  }

  async #readRows(workspaces: string[], limit: number, encoding: string): Promise<Row[]> {
    const shortColumns = SHORT_COLUMNS.map(
      (name) => `convert_to(left(${name}::text, ${SHORT_COLUMN_LENGTH}), ${encoding}) AS ${name}`,
    );
    // In a table without `data_before`, that name means the null of the same name in `w`.
    // Given `=` in place of BETWEEN, the planner may walk the primary key, through the backlogs of other workspaces.
    const { rows } = await this.#statements.run<Row>(
      `WITH oldest AS (
         SELECT o.*, row_number() OVER (PARTITION BY w.name ORDER BY o.id) AS place
         FROM (SELECT ${nameFrom('bytes')}, NULL::text FROM unnest($1::bytea[]) AS bytes OFFSET 0) AS w (name, data_before), LATERAL (
           SELECT id, xmin::text AS version, default_key, ${shortColumns.join(', ')}, octet_length(data::text) AS bytes,
             CASE WHEN octet_length(data::text) <= $3 THEN convert_to(data::text, ${encoding}) END AS data,
             octet_length(data_before::text) AS bytes_before,
             CASE WHEN octet_length(data_before::text) <= $3 + ${ROOM_FOR_DATES} - octet_length(data::text)
               THEN convert_to(data_before::text, ${encoding}) END AS data_before
           FROM ${this.#table} WHERE error IS NULL AND ${WORKSPACE} BETWEEN w.name AND w.name
           ORDER BY ${WORKSPACE}, id LIMIT $2
         ) o
       )
       SELECT * FROM (
         SELECT *, sum(CASE WHEN data IS NULL THEN 0 ELSE bytes END + CASE WHEN data_before IS NULL THEN 0 ELSE bytes_before END)
           OVER (ORDER BY place, id) AS total FROM oldest
       ) summed
       WHERE total <= $4 ORDER BY id`,
      [workspaces.map(bytesOf), Math.floor(limit / workspaces.length), LIMITS.dataBytes, READ_BYTES],
    );
    return rows;
  }

  /**
   * Gives how many were deleted. After a restore or a failover an id may belong to a new row, hence the key.
   * A row that someone has locked is left for a later round.
   */
  async remove(rows: Row[]): Promise<number> {
    const { rowCount } = await this.#statements.run(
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
  async markRefused(refusals: Refusal<Row>[]): Promise<number> {
    const { rowCount } = await this.#statements.run(
      `UPDATE ${this.#table} target SET error = refused.error
       FROM unnest($1::bigint[], $2::text[], $3::text[]) AS refused (id, version, error), LATERAL (
         SELECT id FROM ${this.#table} WHERE id = refused.id AND xmin::text = refused.version FOR UPDATE SKIP LOCKED
       ) o
       WHERE target.id = o.id AND target.id = ANY ($1)`,
      [
        refusals.map(({ item }) => item.id),
        refusals.map(({ item }) => item.version),
        refusals.map(({ error }) => inAscii(error)),
      ],
    );
    return rowCount ?? 0;
  }

  async count(): Promise<Counts> {
    const { rows } = await this.#statements.run<Record<'total' | 'refused' | 'first' | 'last', string | null>>(
      `SELECT count(*) AS total, count(error) AS refused, min(id) FILTER (WHERE error IS NULL) AS first, max(id) AS last
       FROM ${this.#table}`,
    );
    const [total, refused] = [Number(rows[0]?.total), Number(rows[0]?.refused)];
    const span = total > refused ? { first: Number(rows[0]?.first), last: Number(rows[0]?.last) } : undefined;
    return { waiting: total - refused, refused, span };
  }

  /** Runs each statement on no rows. It throws if the table, a column or a right is missing, or the server is read-only. */
  async check(): Promise<void> {
    await this.oldestRows([''], 1);
    await this.remove([]);
    await this.markRefused([]);
  }

  /** The first column whose type would let rows be read, but not in order, or not be deleted or marked. */
  async unfitColumn(): Promise<{ name: string; found: string; expected: string } | undefined> {
    const { rows } = await this.#statements.run<{ name: string; found: string; expected: string }>(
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
    const { rowCount } = await this.#statements.run(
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
    return this.#statements.close();
  }
}
