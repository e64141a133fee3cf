SET LOCAL maintenance_work_mem = '256MB';

ALTER TABLE ended_deliveries ADD PRIMARY KEY (id);
CREATE INDEX ended_at_endpoint ON ended_deliveries (endpoint_key, status, id);
CREATE INDEX ended_published ON ended_deliveries (event_id, endpoint_key) WHERE origin = 'publish';
CREATE INDEX ended_resent ON ended_deliveries (event_id, id) WHERE origin <> 'publish';
CREATE INDEX ended_resent_to_endpoint ON ended_deliveries (event_id, endpoint_key, status, id) WHERE origin <> 'publish';
CREATE INDEX ended_to_purge ON ended_deliveries (workspace_key, completed_at);
CREATE INDEX ended_of_recovery ON ended_deliveries (recovery_id, status) WHERE recovery_id IS NOT NULL;
ALTER TABLE earlier_attempts ADD PRIMARY KEY (delivery_id, number);

-- With the key first, it also serves a search of all workspaces.
DROP INDEX events_idempotency;
CREATE UNIQUE INDEX events_idempotency ON events (idempotency_key, workspace_key) WHERE idempotency_key IS NOT NULL;

-- A time is found by a search of the feed. A resource's hash takes a ninth of the room of a UUID's text.
DROP INDEX events_by_time, events_by_resource, events_search;
CREATE INDEX events_by_resource ON events (hashtext(resource_id), workspace_key, sequence) WHERE resource_id IS NOT NULL;
CREATE INDEX events_search ON events (hashtext(resource_id), id) WHERE resource_id IS NOT NULL;

CREATE UNIQUE INDEX owed_by_delivery ON owed (id) WHERE id IS NOT NULL;
CREATE UNIQUE INDEX owed_in_line ON owed (endpoint_id, origin, ordering_key, place) WHERE ordering_key IS NOT NULL;
CREATE INDEX owed_by_sequence ON owed (endpoint_id, state, event_sequence) WHERE event_sequence IS NOT NULL;
CREATE INDEX owed_in_log ON owed (endpoint_id, id) WHERE origin IS NOT NULL;
CREATE INDEX owed_by_time ON owed (due_at, id) WHERE reason IS NULL;
CREATE INDEX owed_backlog ON owed (endpoint_id, due_at, id) WHERE due_at IS NOT NULL;
CREATE INDEX owed_retries ON owed (endpoint_id, due_at, id) WHERE attempt_count > 0;
CREATE INDEX owed_to_reconcile ON owed (endpoint_id, reconcile_at) WHERE reconcile_at IS NOT NULL;
CREATE INDEX owed_of_recovery ON owed (recovery_id, released_by) WHERE recovery_id IS NOT NULL AND state = 'pending';
ANALYZE owed, ended_deliveries, earlier_attempts;

-- So far every event that has not arrived has a row, cancelled or not. A cancellation with no `since` covers just those,
-- and the ones whose delivery it has ended. One that is still running starts again.
CREATE TABLE covered AS
SELECT o.event_id, o.endpoint_id, o.id, o.origin, o.standing, o.was_ended, w.id AS withdrawal_id, w.since
FROM withdrawn_ranges r JOIN withdrawals w ON w.id = r.withdrawal_id AND w.kind = 'cancellation' JOIN (
  SELECT event_id, endpoint_id, workspace_key, event_sequence, event_type, id, origin, standing, false AS was_ended FROM owed
  UNION ALL
  SELECT event_id, endpoint_id, workspace_key, event_sequence, event_type, NULL, NULL, 'owed', true FROM old_deliveries WHERE error_code = 'cancelled'
) o ON o.workspace_key = r.workspace_key AND o.event_sequence > r.after_sequence AND o.event_sequence <= r.last_sequence
WHERE o.endpoint_id = coalesce(w.endpoint_id, o.endpoint_id) AND (o.event_type = ANY(w.events) OR EXISTS (
  SELECT FROM unnest(w.events) pattern WHERE right(pattern, 1) = '*' AND starts_with(o.event_type, left(pattern, -1))
));
INSERT INTO cancelled_events SELECT DISTINCT event_id, withdrawal_id FROM covered WHERE since IS NULL AND standing <> 'arrived';
-- The log may have been purged of the deliveries that such a cancellation ended, and only their number is left. They
-- were pending, so they are taken to be those of its newest events of which no delivery is kept.
INSERT INTO cancelled_events
SELECT unproven.id, w.id FROM withdrawals w, LATERAL (
  SELECT w.cancelled - count(*) AS purged FROM covered WHERE withdrawal_id = w.id AND was_ended
) ended, LATERAL (
  SELECT event.id, sum(deliveries) OVER (ORDER BY event.created_at DESC, event.sequence DESC, event.id) - deliveries AS newer
  FROM withdrawn_ranges r JOIN events event
    ON event.workspace_key = r.workspace_key AND event.sequence > r.after_sequence AND event.sequence <= r.last_sequence,
    least(event.delivery_count, CASE WHEN w.endpoint_id IS NOT NULL THEN 1 END) AS deliveries
  WHERE ended.purged > 0 AND r.withdrawal_id = w.id AND deliveries > 0 AND (event.type = ANY(w.events) OR EXISTS (
    SELECT FROM unnest(w.events) pattern WHERE right(pattern, 1) = '*' AND starts_with(event.type, left(pattern, -1))
  )) AND NOT EXISTS (SELECT FROM old_deliveries WHERE event_id = event.id AND endpoint_id = coalesce(w.endpoint_id, endpoint_id))
) unproven
WHERE w.kind = 'cancellation' AND w.since IS NULL AND newer < ended.purged
ON CONFLICT DO NOTHING;
DELETE FROM owed o USING covered c WHERE (o.event_id, o.endpoint_id) = (c.event_id, c.endpoint_id) AND o.state = 'missing';
UPDATE owed o SET standing = CASE WHEN o.standing = 'arrived' THEN o.standing ELSE 'cancelled' END, overrides = later.ids
FROM (
  SELECT id, array_agg(withdrawal_id) AS ids FROM covered WHERE origin = 'redeliver' AND id > packed_id(withdrawal_id) GROUP BY id
) later WHERE o.id = later.id;
UPDATE withdrawn_ranges SET cursor_endpoint_id = '', cursor_sequence = after_sequence WHERE stage = 'cancelling';
ALTER TABLE withdrawn_ranges DROP COLUMN cursor_delivery_id;
ALTER TABLE withdrawals ADD COLUMN missing integer NOT NULL DEFAULT 0;

-- A recovery that has anything left to let go runs on, and passes over its range again.
ALTER TABLE recoveries
  ADD COLUMN furthest_sequence bigint,
  ADD COLUMN frozen_after bigint,
  ADD COLUMN retries_from_at timestamptz(3),
  ADD COLUMN retries_from_id uuid,
  ADD COLUMN freeze_ids text[] DEFAULT '{}',
  ADD COLUMN backlog_sequence bigint NOT NULL DEFAULT 0,
  ALTER COLUMN paced_until TYPE timestamptz(6) USING NULL;
UPDATE recoveries SET furthest_sequence = cursor_sequence, under_way = '{}';
UPDATE recoveries SET cursor_sequence = after_sequence, completed_at = NULL WHERE waiting > 0 AND cancelled_at IS NULL;
CREATE INDEX recoveries_running ON recoveries (endpoint_id) WHERE completed_at IS NULL;

INSERT INTO wakes (workspace_key, endpoint_id)
SELECT workspace_key, id FROM endpoints
WHERE unsettled > 0 OR order_backlog_after IS NOT NULL OR id IN (SELECT endpoint_id FROM recoveries WHERE waiting > 0);
UPDATE endpoints SET order_backlog_after = 'dlv_' || repeat('0', 28) WHERE order_backlog_after IS NOT NULL;
DELETE FROM freezes WHERE lifted;

ALTER TABLE recoveries ALTER COLUMN furthest_sequence SET NOT NULL, DROP COLUMN waiting;
ALTER TABLE freezes DROP COLUMN lifted;
ALTER TABLE endpoints DROP COLUMN unsettled;
ALTER TABLE endpoint_health DROP COLUMN purged_delivered_sequence, DROP COLUMN purged_earlier_sequence;
DROP TABLE old_deliveries, old_attempts, old_disabled_ranges, covered, moved_deliveries, stretches_to_read;
DROP FUNCTION packed_id, deflated;
