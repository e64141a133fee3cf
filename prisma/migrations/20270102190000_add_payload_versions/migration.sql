ALTER TABLE event_types ADD COLUMN before text, ADD COLUMN workspaces text[] DEFAULT '{}', ADD COLUMN deprecated boolean NOT NULL DEFAULT false;
ALTER TABLE event_types ALTER COLUMN workspaces DROP DEFAULT, ALTER COLUMN deprecated DROP DEFAULT;

ALTER TABLE workspaces ADD COLUMN payload_version text;
UPDATE workspaces SET payload_version = to_char(created_at AT TIME ZONE 'UTC', 'YYYY-MM-DD');
ALTER TABLE workspaces ALTER COLUMN payload_version SET NOT NULL;

ALTER TABLE endpoints ADD COLUMN payload_version text;

ALTER TABLE events ADD COLUMN data_before bytea;

-- The events that these cover have one shape, so any version reads them alike.
ALTER TABLE past_subscriptions ADD COLUMN payload_version text NOT NULL DEFAULT '1970-01-01';
ALTER TABLE past_subscriptions ALTER COLUMN payload_version DROP DEFAULT;
