-- No table changes. The step of this name in packages/db/src/migrator encrypts the queries of stored URLs.
SELECT 1;
