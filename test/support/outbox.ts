import { withPayload } from '@hookline/db';
import { runHookline } from './process.ts';
import { connectSql, createDatabase } from './system.ts';
import { until } from './until.ts';

/** An application's database with the outbox table, as `--print-sql` defines it. */
export async function createOutbox(serverUrl = undefined) {
  const url = await createDatabase('template0', serverUrl);
  const sql = connectSql(url);
  await sql((await runHookline(['relay', '--print-sql'])).stdout);
  return {
    url,
    sql,
    /** Rows with the data `{"n": 1}` and so on, in one transaction. */
    insertMany: (workspaceId, count, type = 't') =>
      sql(
        `INSERT INTO hookline_outbox (workspace_id, type, data)
         SELECT $1, $3, json_build_object('n', n) FROM generate_series(1, $2::int) n`,
        [workspaceId, count, type],
      ),
    /** Waits until no row is waiting, of one workspace or of all. */
    drained: (workspaceId = null) =>
      until(async () => {
        const waiting = 'error IS NULL AND ($1::text IS NULL OR workspace_id = $1)';
        return (await sql(`SELECT FROM hookline_outbox WHERE ${waiting} LIMIT 1`, [workspaceId])).length === 0;
      }),
  };
}

/** The data of a workspace's events, in the order of its feed. */
export async function publishedData(system, workspaceId) {
  const rows = await system.sql(
    'SELECT data, inflated_bytes AS "inflatedBytes" FROM events WHERE workspace_key = (SELECT key FROM workspaces WHERE id = $1) ORDER BY sequence',
    [workspaceId],
  );
  return rows.map((row) => withPayload(row).data.toString());
}
