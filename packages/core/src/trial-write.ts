import { listTablesWithoutRights, proveWriting, type Database } from '@hookline/db';

/** For `doctor`. Gives the tables on which the user lacks a right. If there are none, it makes a write, and throws if that fails. */
export async function tryWriting(db: Database): Promise<{ tablesWithoutRights: string[] }> {
  const tablesWithoutRights = await listTablesWithoutRights(db);
  if (tablesWithoutRights.length === 0) await proveWriting(db);
  return { tablesWithoutRights };
}
