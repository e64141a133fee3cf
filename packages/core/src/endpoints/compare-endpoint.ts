import { isDeepStrictEqual } from 'node:util';
import type { UpdateEndpoint } from '@hookline/contract';
import type { EndpointRow, WorkspaceRow } from '@hookline/db';
import type { Context } from '../context.ts';
import type { WithJsonText } from './endpoint-settings.ts';
import { wasRetired } from './retired-secrets.ts';
import { oauth2Of } from './oauth2.ts';
import type { Author } from './secrets.ts';
import { prepareUpdate } from './update-endpoint.ts';

type Column = keyof EndpointRow;

const COLUMNS: Record<Exclude<keyof UpdateEndpoint, 'has_basic_auth'>, Column[]> = {
  url: ['url', 'basicAuth'],
  events: ['events'],
  description: ['description'],
  external_id: ['externalId'],
  status: ['disabledReason'],
  max_concurrency: ['maxConcurrency'],
  rate_limit_per_second: ['rateLimitPerSecond'],
  ordered: ['ordered'],
  filter: ['filter'],
  payload_version: ['payloadVersion'],
  headers: ['headers'],
  format: ['format'],
  brand: ['brand'],
  secret: ['secret'],
  template: ['template'],
  oauth2: ['oauth2', 'clientSecret'],
  tls: ['tls', 'clientKey'],
  destination: ['destination', 'destinationSecret'],
  alert_email: ['alertEmail'],
  metadata: ['metadata'],
};
const ENCRYPTED: Column[] = ['basicAuth', 'headers', 'secret', 'clientSecret', 'clientKey', 'destinationSecret'];
/** JSON objects, in which the order means nothing. */
const PAIRS: Column[] = ['headers', 'metadata'];

/** The API's names of the fields that differ, secret ones too. A column that `after` lacks stays as it is. */
export function changedFields({ keyring }: Context, before: EndpointRow, after: object): string[] {
  const read = (column: Column, stored: unknown): unknown => {
    if (typeof stored !== 'string') return stored;
    if (column === 'oauth2') return oauth2Of({ oauth2: stored });
    // What was encrypted with a key that is lost can still be replaced.
    const text = ENCRYPTED.includes(column) ? keyring.tryDecrypt(stored, before.id) : stored;
    return text && PAIRS.includes(column) ? JSON.parse(text) : text;
  };
  const differs = (column: Column): boolean => {
    const wanted = (after as Record<string, unknown>)[column];
    return wanted !== undefined && !isDeepStrictEqual(read(column, before[column]), read(column, wanted));
  };
  return Object.entries(COLUMNS).flatMap(([field, columns]) => (columns.some(differs) ? field : []));
}

/** Names the fields that `updateEndpoint` would change, and changes nothing. Only the server can compare secrets. */
export async function compareEndpoint(
  context: Context,
  workspace: WorkspaceRow,
  id: string,
  fields: WithJsonText<UpdateEndpoint>,
  author: Author,
): Promise<{ changed: string[]; secretRetired?: 'yes' | 'perhaps' }> {
  const plan = await prepareUpdate(context, workspace, id, fields, author);
  const { before, change } = await context.db.transaction(plan);
  const changed = changedFields(context, before, change);
  if (!changed.includes('secret')) return { changed };
  return { changed, secretRetired: await wasRetired(context.db, id, fields.secret as string) };
}
