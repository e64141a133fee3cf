-- The keys in Redis have new names. To the janitor that is a change of shards: it fills the new ones, and deletes the old keys.
UPDATE requeue_state SET shards_changed_at = now() WHERE epoch > 0;
