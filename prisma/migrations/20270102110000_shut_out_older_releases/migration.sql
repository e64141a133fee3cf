-- Releases 0.1.0 and 0.2.0 read this column in the statements that store an event and that load a delivery, and raise it
-- with every change to an endpoint. So from here on their processes accept nothing and send nothing, whenever they started.
ALTER TABLE workspace_counters RENAME COLUMN version TO settings_version;
