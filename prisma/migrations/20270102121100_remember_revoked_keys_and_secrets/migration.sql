CREATE TABLE revoked_keys (
  id text PRIMARY KEY,
  workspace_id text NOT NULL,
  hash text
);
CREATE UNIQUE INDEX revoked_keys_hash_key ON revoked_keys (hash);
CREATE INDEX revoked_keys_workspace_id_idx ON revoked_keys (workspace_id);

CREATE TABLE retired_secrets (
  endpoint_id text NOT NULL REFERENCES endpoints (id) ON DELETE CASCADE ON UPDATE CASCADE,
  hash text NOT NULL,
  PRIMARY KEY (endpoint_id, hash)
);

-- Earlier releases kept nothing of a revoked key. The audit log at least tells where one was revoked. One that
-- Hookline itself had made is in no old system's export.
INSERT INTO revoked_keys (id, workspace_id)
SELECT target_id, workspace_id FROM audit_entries revocation
WHERE action = 'revokeApiKey' AND target_id IS NOT NULL AND workspace_id IS NOT NULL AND NOT EXISTS (
  SELECT FROM audit_entries creation
  WHERE creation.target_id = revocation.target_id AND creation.action = 'createApiKey' AND 'key' <> ALL (creation.fields)
)
ON CONFLICT DO NOTHING;

-- The same holds for a secret that was rotated, or that a customer replaced.
INSERT INTO retired_secrets (endpoint_id, hash)
SELECT id, 'unknown' FROM endpoints
WHERE previous_secret_expires_at IS NOT NULL OR id IN (
  SELECT target_id FROM audit_entries
  WHERE action = 'rotateSecret' OR (action = 'updateEndpoint' AND actor_kind <> 'admin' AND 'secret' = ANY (fields))
);
