-- Postgres refuses to delete from a table in a publication unless it has a key, or this.
ALTER TABLE usage_entries REPLICA IDENTITY FULL;
