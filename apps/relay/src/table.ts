/**
 * What the table is indexed by. A btree refuses a long value, which would fail the application's transaction, so the id
 * is cut just past the longest that a workspace can have. It is never empty, so that a scan can start after ''.
 */
export const WORKSPACE = `(coalesce(nullif(left(workspace_id, 129), ''), '?'))`;

export const TABLE_SQL = `-- The outbox of \`hookline relay\`. It has no constraints, so that a wrong row cannot fail your transaction.
CREATE TABLE IF NOT EXISTS hookline_outbox (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  workspace_id text,
  type text,
  data text, -- JSON, which is delivered byte for byte
  data_before text, -- optional: JSON, from a date to the data for readers from before it
  idempotency_key text, -- optional
  resource_id text, -- optional
  ordering_key text, -- optional
  default_key uuid DEFAULT gen_random_uuid(), -- stands in for a missing idempotency_key
  error text -- why the row was refused; set it to NULL to send the row again
) WITH (
  -- Rows come and go quickly, and truncating the emptied table would lock out your inserts.
  autovacuum_vacuum_scale_factor = 0.01,
  autovacuum_vacuum_threshold = 5000,
  vacuum_truncate = false
);
CREATE INDEX IF NOT EXISTS hookline_outbox_waiting
  ON hookline_outbox (${WORKSPACE}, id) WHERE error IS NULL;
`;
