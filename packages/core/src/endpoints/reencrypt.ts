import { changeQuery } from '@hookline/contract';
import {
  findEndpoint,
  Keyring,
  listEndpointsWithSecrets,
  listKeptAnswers,
  listKeyIdsInUse,
  MissingKeyError,
  replaceKeptAnswer,
  saveEndpoint,
  type Database,
  type EndpointRow,
  type Sql,
} from '@hookline/db';
import { requireSetting, type Settings } from '@hookline/runtime';
import { withDatabase } from '../context.ts';
import { withNewVersion } from '../workspaces/versioned-change.ts';
import { oauth2Of } from './oauth2.ts';

const FIELDS = ['secret', 'previousSecret', 'basicAuth', 'headers', 'clientSecret', 'clientKey'] as const;

type Encrypted = Pick<EndpointRow, (typeof FIELDS)[number] | 'url' | 'oauth2'>;

/** The columns that hold something under an older key, with their new values. */
function renewed(keyring: Keyring, endpoint: Encrypted & { id: string }): Partial<Encrypted> {
  const { id } = endpoint;
  const renew = (stored: string): string =>
    keyring.isCurrent(stored) ? stored : keyring.encrypt(keyring.decrypt(stored, id), id);
  const tokenUrl = oauth2Of(endpoint)?.token_url;
  const columns = {
    ...Object.fromEntries(FIELDS.map((field) => [field, endpoint[field] && renew(endpoint[field])])),
    url: changeQuery(endpoint.url, renew),
    oauth2:
      tokenUrl === undefined
        ? null
        : JSON.stringify({
            ...(JSON.parse(endpoint.oauth2 as string) as object),
            token_url: changeQuery(tokenUrl, renew),
          }),
  };
  return Object.fromEntries(
    Object.entries(columns).filter(([name, value]) => value !== endpoint[name as keyof Encrypted]),
  );
}

async function reencryptAll(db: Database, keyring: Keyring): Promise<number> {
  let count = 0;
  for (let after = ''; ;) {
    const page = await listEndpointsWithSecrets(db, after, 500);
    if (page.length === 0) return count;
    for (const listed of page) {
      const { id, workspaceKey } = listed;
      after = id;
      if (Object.keys(renewed(keyring, listed)).length === 0) continue;
      await withNewVersion(db, workspaceKey, async (tx) => {
        // Read again under the lock: a rotation may have come between.
        const endpoint = await findEndpoint(tx, workspaceKey, id);
        if (!endpoint) return;
        await saveEndpoint(tx, id, renewed(keyring, endpoint));
        count++;
      });
    }
  }
}

async function reencryptKeptAnswers(db: Database, keyring: Keyring): Promise<void> {
  for (let after = ''; ;) {
    const page = await listKeptAnswers(db, after, 100);
    if (page.length === 0) return;
    for (const kept of page) {
      after = kept.id;
      if (keyring.isCurrent(kept.answer)) continue;
      await replaceKeptAnswer(db, kept, keyring.encrypt(keyring.decrypt(kept.answer, kept.id), kept.id));
    }
  }
}

/** Rewrites every stored secret under the first key, while the services run. Gives how many endpoints changed. */
export function reencrypt(settings: Settings): Promise<number> {
  const keyring = new Keyring(requireSetting(settings, 'HOOKLINE_ENCRYPTION_KEY'));
  return withDatabase(settings, async (db) => {
    const count = await reencryptAll(db, keyring);
    await reencryptKeptAnswers(db, keyring);
    return count;
  });
}

/** An error for each key that a stored secret needs and that the settings lack. */
export async function findMissingEncryptionKeys(sql: Sql, settings: Settings): Promise<MissingKeyError[]> {
  const keyring = new Keyring(requireSetting(settings, 'HOOKLINE_ENCRYPTION_KEY'));
  return (await listKeyIdsInUse(sql)).filter((id) => !keyring.has(id)).map((id) => new MissingKeyError(id));
}
