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
  alert_email: ['alertEmail'],
  metadata: ['metadata'],
};
const ENCRYPTED: Column[] = ['basicAuth', 'headers', 'secret', 'clientSecret', 'clientKey'];
/** JSON objects, in which the order means nothing. */
const PAIRS: Column[] = ['headers', 'metadata'];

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
  const read = (column: Column, stored: unknown): unknown => {
    if (typeof stored !== 'string') return stored;
    if (column === 'oauth2') return oauth2Of({ oauth2: stored });
    const text = ENCRYPTED.includes(column) ? context.keyring.decrypt(stored, id) : stored;
    return PAIRS.includes(column) ? JSON.parse(text) : text;
  };
  const differs = (column: Column): boolean => {
    const wanted = (change as Record<string, unknown>)[column];
    return wanted !== undefined && !isDeepStrictEqual(read(column, before[column]), read(column, wanted));
  };
  const changed = Object.entries(COLUMNS).flatMap(([field, columns]) => (columns.some(differs) ? field : []));
  if (!changed.includes('secret')) return { changed };
  return { changed, secretRetired: await wasRetired(context.db, id, fields.secret as string) };
}
