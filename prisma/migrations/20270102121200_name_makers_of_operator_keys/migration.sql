ALTER TABLE operator_keys ADD COLUMN created_by text;

-- Their expiry stays as it is: an application may be publishing with a key whose maker has long expired.
UPDATE operator_keys SET created_by = creation.actor_id
FROM audit_entries creation
WHERE creation.action = 'createOperatorKey' AND creation.target_id = operator_keys.id;
