SELECT coalesce(sum(last_sequence - after_sequence), 0)::bigint AS remaining FROM stretches_to_read;
