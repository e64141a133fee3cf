ALTER TABLE workspace_counters ADD COLUMN upgraded_sequence bigint NOT NULL DEFAULT 0;
UPDATE workspace_counters SET upgraded_sequence = sequence;
