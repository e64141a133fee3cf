import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';

export interface Migration {
  name: string;
  /** The text of `migration.sql`. */
  script: string;
  /** The script as it is run. */
  statements: string;
  /** The text of `remaining.sql`, which marks a migration that works in batches. */
  countRemaining: string | undefined;
}

/**
 * Released migrations build indexes concurrently, which Postgres forbids in a transaction. Nothing runs beside the
 * migrator, so it builds them plainly. A concurrent build that was cut off has left an invalid index, which goes first.
 */
const CONCURRENT_INDEX = /^CREATE INDEX CONCURRENTLY IF NOT EXISTS (\w+)/gm;

export async function readMigration(folder: string, name: string): Promise<Migration> {
  const read = (file: string): Promise<string> => readFile(join(folder, name, file), 'utf8');
  const script = await read('migration.sql');
  const isBatched = (await readdir(join(folder, name))).includes('remaining.sql');
  return {
    name,
    script,
    statements: script.replace(CONCURRENT_INDEX, 'DROP INDEX IF EXISTS $1; CREATE INDEX $1'),
    countRemaining: isBatched ? await read('remaining.sql') : undefined,
  };
}
