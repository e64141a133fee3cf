CREATE INDEX CONCURRENTLY IF NOT EXISTS deliveries_of_event_to_endpoint ON deliveries (event_id, endpoint_id, status, id);
