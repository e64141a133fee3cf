import { ApiError, checkPayloadVersion, compileFilter, type UpdateEndpoint } from '@hookline/contract';
import { statement, type EndpointRef, type Transaction } from '@hookline/db';
import { storedMetadata } from '../workspaces/metadata.ts';
import type { EndpointChange } from './save-endpoint.ts';

/** A request's fields, with the filter and the template as JSON text: parsing would round their numbers. */
export type WithJsonText<Fields> = Omit<Fields, 'filter' | 'template'> &
  Record<'filter' | 'template', string | null | undefined>;

/** The settings that are stored as they come. Those not given are `undefined`, which leaves them as they are. */
export function plainSettings(fields: WithJsonText<UpdateEndpoint>, now: Date): EndpointChange {
  checkPayloadVersion(fields.payload_version, now);
  if (fields.filter) compileFilter(fields.filter);
  return {
    events: fields.events && [...new Set(fields.events)],
    description: fields.description,
    externalId: fields.external_id,
    maxConcurrency: fields.max_concurrency,
    rateLimitPerSecond: fields.rate_limit_per_second,
    ordered: fields.ordered,
    filter: fields.filter,
    payloadVersion: fields.payload_version,
    alertEmail: fields.alert_email,
    metadata: storedMetadata(fields.metadata),
  };
}

// Deleting an endpoint clears its external id.
const findHolder = statement<EndpointRef & { externalId: string }, { id: string }>(
  'SELECT id FROM endpoints WHERE workspace_key = $workspaceKey AND external_id = $externalId AND id <> $id',
);

export async function checkExternalIdIsFree(
  tx: Transaction,
  ref: EndpointRef,
  externalId?: string | null,
): Promise<void> {
  const holder = externalId && (await findHolder.first(tx, { ...ref, externalId }));
  if (holder) throw new ApiError('ALREADY_EXISTS', `external_id: the endpoint ${holder.id} has it already.`);
}
