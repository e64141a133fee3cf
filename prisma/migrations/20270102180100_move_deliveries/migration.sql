-- Each step below reads by an index, whatever the statistics of these tables say.
SET LOCAL jit = off;
SET LOCAL enable_seqscan = off;
SET LOCAL work_mem = '64MB';

WITH stored AS MATERIALIZED (
  SELECT d.*, packed_id(d.id) AS packed, e.key AS endpoint_key, e.disabled_reason IS NOT DISTINCT FROM 'deleted' AS deleted,
         d.event_sequence <= greatest(e.start_sequence, past.last_sequence) AS never_owed,
         d.next_attempt_at > '9000-01-01' AS parked,
         CASE WHEN d.status <> 'delivered' THEN d.reached OR EXISTS (
           SELECT FROM old_deliveries WHERE event_id = d.event_id AND endpoint_id = d.endpoint_id AND status = 'delivered' OFFSET 0
         ) END AS has_arrived,
         CASE WHEN d.status <> 'delivered' THEN (
           SELECT min(id) FROM old_deliveries WHERE event_id = d.event_id AND endpoint_id = d.endpoint_id AND status = 'pending'
         ) END AS pending_id
  FROM (SELECT * FROM old_deliveries WHERE id > (SELECT last_id FROM moved_deliveries) ORDER BY id LIMIT 20000) d
  JOIN endpoints e ON e.id = d.endpoint_id LEFT JOIN past_subscriptions past ON past.endpoint_id = e.id
), batch AS MATERIALIZED (
  -- Release 0.1.0 could give one event two pending deliveries. The older one stays, and the other ends here.
  SELECT *, status = 'pending' AND id <> pending_id AS is_twin, status = 'pending' AND id = pending_id AS stays FROM stored
), logged AS (
  INSERT INTO ended_deliveries (id, event_id, workspace_key, endpoint_key, event_type, origin, status, arrived, never_owed_sequence,
                                recovery_id, completed_at, attempt_count, error_code, error_message,
                                started_at, duration_ms, response_status, url, response_body, headers)
  SELECT packed, packed_id(event_id), workspace_key, endpoint_key, event_type, origin::delivery_origin,
         CASE WHEN is_twin THEN 'failed' ELSE status END::delivery_status, status = 'delivered' OR reached,
         CASE WHEN never_owed THEN event_sequence END, recovery_id, coalesce(completed_at, now()), attempt_count,
         CASE WHEN is_twin THEN 'cancelled' ELSE d.error_code END,
         CASE WHEN is_twin THEN 'Another delivery of this event was pending too.' ELSE d.error_message END,
         a.started_at, a.duration_ms, a.response_status, coalesce(a.url, a.host), a.response_body,
         deflated(convert_to(a.headers, 'UTF8'))
  FROM batch d LEFT JOIN LATERAL (
    SELECT * FROM old_attempts WHERE delivery_id = d.id AND number = d.attempt_count AND d.status <> 'pending'
      AND (error_code, error_message) IS NOT DISTINCT FROM (d.error_code, d.error_message) LIMIT 1
  ) a ON true
  WHERE NOT stays
), noted AS (
  INSERT INTO earlier_attempts (delivery_id, number, error_code, error_message, started_at, duration_ms, response_status, url,
                                response_body, headers)
  SELECT packed, number, a.error_code, a.error_message, started_at, duration_ms, a.response_status, coalesce(url, host),
         response_body, deflated(convert_to(headers, 'UTF8'))
  FROM batch d, LATERAL (SELECT * FROM old_attempts WHERE delivery_id = d.id OFFSET 0) a
  WHERE (d.status <> 'delivered' OR attempt_count > 1) AND NOT (
    number = attempt_count AND d.status <> 'pending' AND (a.error_code, a.error_message) IS NOT DISTINCT FROM (d.error_code, d.error_message)
  )
), pending AS (
  -- A parked retry gets its own time back. A recovery's own unsent deliveries wait for its cursor, which is put back later.
  INSERT INTO owed (event_id, endpoint_id, workspace_key, event_sequence, event_type, data_bytes, state, standing, reconcile_round,
                    recovery_id, id, origin, attempt_count, due_at, released_by, ordering_key, place)
  SELECT event_id, endpoint_id, workspace_key, event_sequence, event_type, data_bytes, 'pending',
         CASE WHEN has_arrived THEN 'arrived' WHEN never_owed IS NOT FALSE THEN 'never_owed' ELSE 'owed' END::owed_standing,
         reconcile_round, CASE WHEN NOT parked OR parked_from IS NULL THEN recovery_id END, packed, origin::delivery_origin, attempt_count,
         CASE WHEN parked THEN coalesce(parked_from, created_at) ELSE next_attempt_at END,
         CASE WHEN origin = 'recover' AND attempt_count = 0 AND recovery_id IS NOT NULL AND parked_from IS NULL THEN 'recovery' END,
         CASE WHEN origin = 'recover' AND ordering_key IS NOT NULL
              THEN coalesce((SELECT ordering_key FROM events WHERE id = d.event_id), '') ELSE ordering_key END,
         event_sequence
  FROM batch d WHERE stays
), missing AS (
  INSERT INTO owed AS earlier (event_id, endpoint_id, workspace_key, event_sequence, event_type, data_bytes, state, standing, reason,
                               reconcile_round, reconcile_at, recovery_id)
  SELECT DISTINCT ON (event_id, endpoint_id) event_id, endpoint_id, workspace_key, event_sequence, event_type, data_bytes, 'missing',
         CASE WHEN never_owed THEN 'never_owed' ELSE 'owed' END::owed_standing, 'failed', reconcile_round, reconcile_at, recovery_id
  FROM batch
  WHERE status = 'failed' AND NOT has_arrived AND pending_id IS NULL AND NOT deleted AND event_sequence IS NOT NULL AND data_bytes > 0
  ORDER BY event_id, endpoint_id, reconcile_at IS NULL, id DESC
  ON CONFLICT (event_id, endpoint_id) DO UPDATE
  SET reconcile_round = greatest(earlier.reconcile_round, excluded.reconcile_round), recovery_id = excluded.recovery_id,
      reconcile_at = coalesce(excluded.reconcile_at, earlier.reconcile_at)
), uncounted AS (
  -- Its recovery will bring it forward again, and count it then.
  UPDATE recoveries r SET retried = greatest(retried - parked.count, 0)
  FROM (SELECT recovery_id, count(*) FROM batch WHERE parked AND parked_from IS NOT NULL GROUP BY 1) parked
  WHERE r.id = parked.recovery_id AND r.cancelled_at IS NULL
), advanced AS (
  UPDATE moved_deliveries SET last_id = coalesce((SELECT max(id) FROM batch), last_id)
)
SELECT count(*) AS moved FROM batch;
