ALTER TABLE operator_keys
  DROP CONSTRAINT operator_keys_role,
  ADD CONSTRAINT operator_keys_role CHECK (role IN ('admin', 'backend', 'support', 'read', 'publish')),
  ADD COLUMN workspaces jsonb,
  ADD COLUMN payloads boolean NOT NULL DEFAULT true;

ALTER TABLE console_sessions
  ADD COLUMN user_id text,
  ADD COLUMN user_name text,
  ADD COLUMN role text,
  ADD COLUMN workspaces jsonb,
  ADD COLUMN payloads boolean;

ALTER TABLE audit_entries
  ADD COLUMN changes text,
  ADD COLUMN read_key text;
CREATE UNIQUE INDEX audit_entries_read_key_key ON audit_entries (read_key);
