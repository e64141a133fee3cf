-- An email that an earlier release left unsent starts with neither, and so gets its full 7 days.
ALTER TABLE emails ADD COLUMN failing_since timestamptz(3), ADD COLUMN last_error text;
