SELECT count(*) AS remaining FROM deliveries WHERE id > (SELECT last_id FROM moved_deliveries);
