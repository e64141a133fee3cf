SELECT count(*) AS remaining FROM old_deliveries WHERE id > (SELECT last_id FROM moved_deliveries);
