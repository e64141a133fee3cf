import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { onCleanUp } from '../../../test/support/clean-up.ts';
import { temporaryFolder } from '../../../test/support/servers.ts';

/** Writes a folder of migrations from their names, each with its script or its files. */
export function writeMigrations(migrations) {
  const folder = temporaryFolder();
  for (const [name, content] of Object.entries(migrations)) {
    mkdirSync(join(folder, name));
    const files = typeof content === 'string' ? { 'migration.sql': content } : content;
    for (const [file, text] of Object.entries(files)) writeFileSync(join(folder, name, file), text);
  }
  return folder;
}

/** A connection of its own, which has run `statements`. */
export async function openSession(url, statements = 'SELECT 1') {
  const client = new pg.Client(url).on('error', () => {});
  await client.connect();
  onCleanUp(() => client.end());
  await client.query(statements);
  return client;
}
