-- An event with no delivery is missing if it was published while its endpoint was paused or disabled, or if its failed
-- delivery has been purged. SQL cannot check a filter. With one, only the first kind is taken, and checked when it is read.
SET LOCAL jit = off;
SET LOCAL enable_seqscan = off;

WITH stretches AS (
  DELETE FROM stretches_to_read WHERE ctid = ANY(ARRAY(
    SELECT ctid FROM (
      SELECT ctid, sum(last_sequence - after_sequence) OVER (ORDER BY endpoint_id, after_sequence) AS total
      FROM stretches_to_read ORDER BY endpoint_id, after_sequence LIMIT 2000
    ) ahead WHERE total <= 60000
  )) RETURNING *
), missing AS (
  INSERT INTO owed (event_id, endpoint_id, workspace_key, event_sequence, event_type, data_bytes, state, standing, reason)
  SELECT event.id, e.id, e.workspace_key, event.sequence, event.type, event.data_bytes, 'missing', 'owed',
         CASE WHEN was_disabled OR event.delivery_count = 0 THEN 'disabled' ELSE 'failed' END
  FROM stretches s JOIN endpoints e ON e.id = s.endpoint_id, LATERAL (
    -- The workspace's types, with one probe for each. So only events of the endpoint's own types are read.
    WITH RECURSIVE types(name) AS (
      SELECT '' COLLATE "C"
      UNION ALL
      SELECT (SELECT type FROM events WHERE workspace_key = e.workspace_key AND type > name ORDER BY type LIMIT 1)
      FROM types WHERE name IS NOT NULL
    ) SELECT name FROM types WHERE name <> '' AND (name = ANY(e.events) OR EXISTS (
      SELECT FROM unnest(e.events) pattern WHERE right(pattern, 1) = '*' AND starts_with(name, left(pattern, -1))
    )) OFFSET 0
  ) subscribed, LATERAL (
    SELECT id, sequence, type, octet_length(data) AS data_bytes, delivery_count FROM events event
    WHERE workspace_key = e.workspace_key AND type = subscribed.name AND sequence > s.after_sequence AND sequence <= s.last_sequence
      AND data IS NOT NULL AND NOT EXISTS (SELECT FROM old_deliveries WHERE event_id = event.id AND endpoint_id = e.id OFFSET 0)
    OFFSET 0
  ) event, LATERAL (
    SELECT EXISTS (
      SELECT FROM old_disabled_ranges WHERE endpoint_id = e.id AND after_sequence < event.sequence AND coalesce(last_sequence >= event.sequence, true)
    ) AS was_disabled OFFSET 0
  ) disabled
  WHERE was_disabled OR (e.filter IS NULL AND event.sequence > e.matching_sequence)
)
SELECT coalesce(sum(last_sequence - after_sequence), 0)::bigint AS moved FROM stretches;
