ALTER TABLE workspaces ADD COLUMN guide_token UUID NOT NULL DEFAULT gen_random_uuid();

CREATE UNIQUE INDEX workspaces_guide_token_key ON workspaces (guide_token);
