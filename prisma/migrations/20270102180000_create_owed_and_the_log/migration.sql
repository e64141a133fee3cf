-- `deliveries` was the queue, the log and the proof of arrival at once. This and the next three migrations split it.

-- Under these names, no process of an earlier release can write behind the cursor of the move.
ALTER TABLE deliveries RENAME TO old_deliveries;
ALTER TABLE attempts RENAME TO old_attempts;
ALTER TABLE disabled_ranges RENAME TO old_disabled_ranges;

CREATE TYPE owed_state AS ENUM ('pending', 'missing');
CREATE TYPE owed_standing AS ENUM ('owed', 'never_owed', 'arrived', 'cancelled');
CREATE TYPE delivery_origin AS ENUM ('publish', 'redeliver', 'recover', 'reconcile', 'test');
CREATE TYPE delivery_status AS ENUM ('pending', 'delivered', 'failed');

-- Each row is written, claimed and deleted within moments. With room on its page for a second version, a claim leaves
-- the indexes alone.
CREATE TABLE owed (
  event_sequence bigint,
  place bigint,
  due_at timestamptz(3),
  own_due_at timestamptz(3),
  claimed_until timestamptz(3),
  reconcile_at timestamptz(3),
  workspace_key integer NOT NULL,
  data_bytes integer NOT NULL,
  attempt_count integer NOT NULL DEFAULT 0,
  reconcile_round integer NOT NULL DEFAULT 0,
  state owed_state NOT NULL,
  standing owed_standing NOT NULL,
  origin delivery_origin,
  id uuid,
  event_id text COLLATE "C" NOT NULL,
  endpoint_id text COLLATE "C" NOT NULL,
  event_type text COLLATE "C" NOT NULL,
  ordering_key text COLLATE "C",
  recovery_id text COLLATE "C",
  reason text,
  released_by text,
  claimed_by text,
  withdrawn text,
  overrides text[],
  PRIMARY KEY (event_id, endpoint_id),
  CONSTRAINT owed_state CHECK (
    num_nonnulls(id, origin, due_at) = CASE state WHEN 'pending' THEN 3 ELSE 0 END AND (reason IS NULL) = (state = 'pending')
  )
) WITH (fillfactor = 45, autovacuum_vacuum_scale_factor = 0.02, autovacuum_vacuum_threshold = 10000);

-- Its indexes are built once it is filled. The wide columns come first, so that no bytes go to padding.
CREATE TABLE ended_deliveries (
  completed_at timestamptz(3) NOT NULL,
  started_at timestamptz(3),
  never_owed_sequence bigint,
  id uuid NOT NULL,
  event_id uuid NOT NULL,
  workspace_key integer NOT NULL,
  endpoint_key integer NOT NULL,
  origin delivery_origin NOT NULL,
  status delivery_status NOT NULL,
  attempt_count integer NOT NULL,
  duration_ms integer,
  response_status smallint,
  arrived boolean NOT NULL,
  event_type text COLLATE "C" NOT NULL,
  recovery_id text COLLATE "C",
  error_code text,
  error_message text,
  url text,
  response_body bytea,
  headers bytea
) WITH (autovacuum_vacuum_scale_factor = 0.05);

CREATE TABLE earlier_attempts (
  started_at timestamptz(3) NOT NULL,
  delivery_id uuid NOT NULL,
  number integer NOT NULL,
  duration_ms integer NOT NULL,
  response_status smallint,
  error_code text,
  error_message text,
  url text NOT NULL,
  response_body bytea,
  headers bytea
) WITH (autovacuum_vacuum_scale_factor = 0.05);

ALTER TABLE events ADD COLUMN inflated_bytes smallint, SET (autovacuum_vacuum_scale_factor = 0.05);

CREATE TABLE wakes (
  id bigserial PRIMARY KEY,
  workspace_key integer,
  endpoint_id text COLLATE "C"
);

CREATE TABLE cancelled_events (
  event_id text COLLATE "C" NOT NULL,
  withdrawal_id text COLLATE "C" NOT NULL,
  PRIMARY KEY (event_id, withdrawal_id)
);

CREATE TABLE past_subscriptions (
  endpoint_id text COLLATE "C" NOT NULL REFERENCES endpoints (id) ON DELETE CASCADE ON UPDATE CASCADE,
  last_sequence bigint NOT NULL,
  events text[],
  filter text,
  PRIMARY KEY (endpoint_id, last_sequence)
);

CREATE TABLE purge_positions (
  workspace_key integer PRIMARY KEY REFERENCES workspaces (key) ON DELETE CASCADE ON UPDATE CASCADE,
  purged_sequence bigint NOT NULL,
  swept_sequence bigint NOT NULL,
  sweep_started_at timestamptz(3) NOT NULL
) WITH (fillfactor = 50);
INSERT INTO purge_positions SELECT workspace_key, purged_sequence, 0, 'epoch' FROM workspace_counters WHERE purged_sequence > 0;
ALTER TABLE workspace_counters DROP COLUMN purged_sequence, DROP COLUMN swept_sequence;

ALTER TABLE endpoints ADD COLUMN key serial;
CREATE UNIQUE INDEX endpoints_key_key ON endpoints (key);

-- Up to some event, nobody can tell any more what an endpoint was owed: its subscription has changed, the log has been
-- purged, or only its filter knows. Those events count as never owed, so that the log decides on them as it did.
INSERT INTO past_subscriptions (endpoint_id, last_sequence, events)
SELECT e.id, unknown_until, '{}'
FROM endpoints e JOIN endpoint_health h ON h.endpoint_id = e.id JOIN workspace_counters c USING (workspace_key),
     greatest(e.matching_sequence, h.purged_delivered_sequence, CASE WHEN e.filter IS NOT NULL THEN c.sequence END) AS unknown_until
WHERE unknown_until > e.start_sequence;

ALTER TABLE endpoint_health ADD COLUMN hidden_after bigint NOT NULL DEFAULT 0, ADD COLUMN hidden_last bigint NOT NULL DEFAULT 0;
UPDATE endpoint_health h
SET hidden_after = CASE WHEN purged_earlier_sequence = 0 THEN least(e.start_sequence, purged_delivered_sequence) ELSE 0 END,
    hidden_last = purged_delivered_sequence
FROM endpoints e WHERE e.id = h.endpoint_id AND purged_delivered_sequence > 0;

-- The rest serves the move, and the last migration of the four drops it.

-- As packages/db/src/packed-ids.ts does it. The remainder by 39 gives both a digit and a letter its value in base 36.
CREATE FUNCTION packed_id(id text) RETURNS uuid LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
  SELECT (lpad(to_hex(
    (ascii(substr(id, 5, 1)) - 48) % 39 * 2821109907456::bigint + (ascii(substr(id, 6, 1)) - 48) % 39 * 78364164096::bigint
    + (ascii(substr(id, 7, 1)) - 48) % 39 * 2176782336::bigint + (ascii(substr(id, 8, 1)) - 48) % 39 * 60466176::bigint
    + (ascii(substr(id, 9, 1)) - 48) % 39 * 1679616::bigint + (ascii(substr(id, 10, 1)) - 48) % 39 * 46656::bigint
    + (ascii(substr(id, 11, 1)) - 48) % 39 * 1296::bigint + (ascii(substr(id, 12, 1)) - 48) % 39 * 36::bigint
    + (ascii(substr(id, 13, 1)) - 48) % 39 * 1::bigint
  ), 12, '0') || substr(id, 14, 15) || lpad(to_hex(
    (ascii(substr(id, 29, 1)) - 48) % 39 * 46656::bigint + (ascii(substr(id, 30, 1)) - 48) % 39 * 1296::bigint
    + (ascii(substr(id, 31, 1)) - 48) % 39 * 36::bigint + (ascii(substr(id, 32, 1)) - 48) % 39 * 1::bigint
  ), 5, '0'))::uuid
$$;

-- SQL cannot deflate, but the format has a block that is stored as it is: a mark, the length, its complement and the bytes.
CREATE FUNCTION deflated(plain bytea) RETURNS bytea LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE AS $$
  SELECT set_byte(set_byte(set_byte(set_byte('\x0100000000'::bytea,
    1, length(plain) & 255), 2, length(plain) >> 8), 3, (~length(plain)) & 255), 4, ((~length(plain)) >> 8) & 255) || plain
  WHERE length(plain) < 65536
$$;

CREATE TABLE moved_deliveries (last_id text COLLATE "C" PRIMARY KEY);
INSERT INTO moved_deliveries VALUES ('');

-- The stretches of events in which an endpoint may miss one that has no delivery.
CREATE TABLE stretches_to_read AS
SELECT e.id AS endpoint_id, after_sequence, least(after_sequence + 20000, c.sequence) AS last_sequence
FROM endpoints e JOIN endpoint_health h ON h.endpoint_id = e.id JOIN workspace_counters c USING (workspace_key),
     LATERAL (SELECT min(sequence) AS first FROM events WHERE workspace_key = e.workspace_key) kept,
     generate_series(greatest(e.start_sequence, h.purged_delivered_sequence, kept.first - 1), c.sequence - 1, 20000) AS after_sequence
WHERE e.disabled_reason IS DISTINCT FROM 'deleted' AND kept.first IS NOT NULL;
ALTER TABLE stretches_to_read ADD PRIMARY KEY (endpoint_id, after_sequence);
