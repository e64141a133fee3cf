import { errorMessage, SetupError } from '@hookline/runtime';
import type { Keyring } from '../keyring.ts';
import { hasTable } from './ledger.ts';
import type { MigrationSql } from './session.ts';

/** One value for each key in use. The row is read as JSON, since the columns differ from release to release. */
const ONE_SECRET_FOR_EACH_KEY = `
  SELECT DISTINCT ON (split_part(stored, '.', 2)) id, stored
  FROM endpoints, jsonb_each_text(to_jsonb(endpoints)) AS field (name, stored)
  WHERE name IN ('secret', 'previous_secret', 'basic_auth', 'headers', 'client_secret', 'client_key', 'destination_secret')
    AND stored IS NOT NULL AND disabled_reason IS DISTINCT FROM 'deleted'`;

/** A step may encrypt. With a wrong key it would leave data that no one keyring opens. */
export async function checkKeyring(tx: MigrationSql, keyring: Keyring): Promise<void> {
  if (!(await hasTable(tx, 'endpoints'))) return;
  for (const { id, stored } of await tx.rows<{ id: string; stored: string }>(ONE_SECRET_FOR_EACH_KEY, [])) {
    try {
      keyring.decrypt(stored, id);
    } catch (error) {
      throw new SetupError(
        `Nothing was changed, because migrating needs the HOOKLINE_ENCRYPTION_KEY that opens the stored secrets. ${errorMessage(error)}`,
      );
    }
  }
}
