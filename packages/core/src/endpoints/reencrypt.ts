import { changeQuery } from '@hookline/contract';
import {
  everyRow,
  loadEndpoints,
  MissingKeyError,
  statement,
  type Database,
  type EndpointSettings,
  type KeptAnswer,
  type Keyring,
  type Sql,
} from '@hookline/db';
import type { Settings } from '@hookline/runtime';
import { keyringOf, withDatabase } from '../context.ts';
import { withNewVersion } from '../workspaces/versioned-change.ts';
import { everyEndpoint } from './find-endpoint.ts';
import { saveEndpoint, type EndpointChange } from './save-endpoint.ts';

const FIELDS = [
  'secret',
  'previousSecret',
  'basicAuth',
  'headers',
  'clientSecret',
  'clientKey',
  'destinationSecret',
] as const;

function renew(keyring: Keyring, stored: string, owner: string): string {
  return keyring.isCurrent(stored) ? stored : keyring.encrypt(keyring.decrypt(stored, owner), owner);
}

/** The columns that hold something under an older key, with their new values. */
function renewed(keyring: Keyring, endpoint: EndpointSettings): EndpointChange {
  const { id } = endpoint;
  const renewUrl = (url: string): string => changeQuery(url, (query) => renew(keyring, query, id));
  const oauth2 = JSON.parse(endpoint.oauth2 ?? 'null') as { token_url: string } | null;
  const columns = {
    ...Object.fromEntries(FIELDS.map((field) => [field, endpoint[field] && renew(keyring, endpoint[field], id)])),
    url: renewUrl(endpoint.url),
    oauth2: oauth2 && JSON.stringify({ ...oauth2, token_url: renewUrl(oauth2.token_url) }),
  };
  return Object.fromEntries(
    Object.entries(columns).filter(([name, value]) => value !== endpoint[name as keyof EndpointSettings]),
  );
}

async function reencryptEndpoints(db: Database, keyring: Keyring): Promise<number> {
  let count = 0;
  for await (const listed of everyEndpoint(db)) {
    if (Object.keys(renewed(keyring, listed)).length === 0) continue;
    await withNewVersion(db, listed.workspaceKey, async (tx) => {
      // Read again under the lock: a rotation may have come between.
      const [endpoint] = await loadEndpoints(tx, [listed.id]);
      if (!endpoint) return;
      await saveEndpoint(tx, endpoint.id, renewed(keyring, endpoint));
      count++;
    });
  }
  return count;
}

const listAnswers = statement<{ after: string }, KeptAnswer>(
  'SELECT * FROM kept_answers WHERE id > $after ORDER BY id LIMIT 100',
);

const replaceAnswer = statement<{ id: string; answer: string; replacement: string }>(
  'UPDATE kept_answers SET answer = $replacement WHERE id = $id AND answer = $answer',
);

/** Rewrites every stored secret under the first key, while the services run. Gives how many endpoints changed. */
export function reencrypt(settings: Settings): Promise<number> {
  const keyring = keyringOf(settings);
  return withDatabase(settings, async (db) => {
    const count = await reencryptEndpoints(db, keyring);
    for await (const { id, answer } of everyRow(db, listAnswers))
      if (!keyring.isCurrent(answer)) await replaceAnswer(db, { id, answer, replacement: renew(keyring, answer, id) });
    return count;
  });
}

const QUERY = "'^[^?#]*[?]([^#]+)'";

const listKeyIdsInUse = statement<object, { id: string }>(
  `SELECT DISTINCT split_part(stored, '.', 2) AS id
   FROM endpoints, unnest(ARRAY[secret, previous_secret, basic_auth, headers, client_secret, client_key, destination_secret,
     substring(url FROM ${QUERY}), substring(oauth2::json ->> 'token_url' FROM ${QUERY})]) AS stored
   WHERE stored IS NOT NULL AND disabled_reason IS DISTINCT FROM 'deleted'`,
);

/** An error for each key that a stored secret needs and that the settings lack. */
export async function findMissingEncryptionKeys(sql: Sql, settings: Settings): Promise<MissingKeyError[]> {
  const keyring = keyringOf(settings);
  return (await listKeyIdsInUse(sql, {})).filter(({ id }) => !keyring.has(id)).map(({ id }) => new MissingKeyError(id));
}
