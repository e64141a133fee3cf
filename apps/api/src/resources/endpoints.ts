import { DESTINATION_TYPES, isAdmin, MASK, RawJson, type Endpoint, type Member } from '@hookline/contract';
import {
  changedFields,
  compareEndpoint,
  createEndpoint,
  deleteEndpoint,
  lastErrorOf,
  oauth2Of,
  requireEndpoint,
  rotateSecret,
  showDestination,
  summariseTls,
  updateEndpoint,
  type Author,
} from '@hookline/core/endpoints';
import { metadataOf } from '@hookline/core/workspaces';
import { requireWorkspace } from '@hookline/core/workspaces';
import { pageOfEndpoints, type EndpointRow } from '@hookline/db/reads';
import type { Caller } from '../auth/caller.ts';
import { changesBetween, changesOf, pick } from '../field-changes.ts';
import type { Handlers } from '../handler.ts';
import { writtenField } from '../http/body.ts';
import { readPage } from '../http/paging.ts';
import { shownUrl, type Viewer } from './shown-url.ts';

function presentEndpoint(row: EndpointRow, viewer: Viewer): Endpoint {
  const now = viewer.context.clock.now();
  const oauth2 = oauth2Of(row);
  const overlapEnd = now < (row.previousSecretExpiresAt ?? 0) ? row.previousSecretExpiresAt : null;
  return {
    id: row.id,
    url: shownUrl(viewer, row.id, row.url),
    events: row.events,
    description: row.description,
    format: row.format,
    template: row.template && new RawJson(row.template),
    public_key: row.publicKey,
    previous_public_key: overlapEnd && row.previousPublicKey,
    brand: row.brand,
    external_id: row.externalId,
    status: row.disabledReason ? 'disabled' : 'enabled',
    disabled_reason: row.disabledReason as Endpoint['disabled_reason'],
    disabled_at: row.disabledAt?.toISOString() ?? null,
    failing_since: row.failingSince?.toISOString() ?? null,
    last_error: lastErrorOf(row),
    max_concurrency: row.maxConcurrency,
    rate_limit_per_second: row.rateLimitPerSecond,
    ordered: row.ordered,
    filter: row.filter && new RawJson(row.filter),
    payload_version: row.payloadVersion,
    headers: Object.fromEntries(row.headerNames.map((name) => [name, MASK])),
    has_basic_auth: row.basicAuth !== null,
    oauth2: oauth2 && { ...oauth2, token_url: shownUrl(viewer, row.id, oauth2.token_url) },
    tls: summariseTls(row),
    destination: showDestination(row),
    alert_email: row.alertEmail,
    metadata: metadataOf(row),
    previous_secret_expires_at: overlapEnd?.toISOString() ?? null,
    created_at: row.createdAt.toISOString(),
  };
}

/** As one who may only read sees it, with the queries of its URLs masked. */
const presentForAudit = (context: Viewer['context'], row: EndpointRow): Endpoint =>
  presentEndpoint(row, { context, caller: { scopes: ['read'] } });

/** These are passed on as they were written. */
const jsonTexts = (rawFields: Map<string, Member>): Record<'filter' | 'template', string | null | undefined> => ({
  filter: writtenField(rawFields, 'filter'),
  template: writtenField(rawFields, 'template'),
});

const authorOf = (caller: Caller): Author => ({ isAdmin: isAdmin(caller), isOperator: caller.kind === 'admin' });

type Names =
  | 'listDestinationTypes'
  | 'listEndpoints'
  | 'getEndpoint'
  | 'createEndpoint'
  | 'updateEndpoint'
  | 'compareEndpoint'
  | 'deleteEndpoint'
  | 'rotateSecret';

export const endpointHandlers: Handlers<Names> = {
  listDestinationTypes: async () => ({ data: Object.values(DESTINATION_TYPES) }),

  listEndpoints: ({ context, caller, workspace, query }) =>
    readPage(query, {
      list: `endpoints${workspace.key}`,
      fetch: (page) => pageOfEndpoints(context.db, workspace.key, { ...page, externalId: query.external_id }),
      present: (row) => presentEndpoint(row, { context, caller }),
    }),

  getEndpoint: async ({ context, caller, workspace, params }) =>
    presentEndpoint(await requireEndpoint(context.db, workspace.key, params.id), { context, caller }),

  async createEndpoint({ context, workspace, body, rawFields, caller }) {
    const fields = { ...body, ...jsonTexts(rawFields) };
    const { endpoint, secret } = await createEndpoint(context, workspace, fields, authorOf(caller));
    context.changed(
      changesBetween(null, pick({ ...presentForAudit(context, endpoint), secret: MASK }, Object.keys(body))),
    );
    return { ...presentEndpoint(endpoint, { context, caller }), secret };
  },

  async updateEndpoint({ context, workspace, params, body, rawFields, caller }) {
    const fields = { ...body, ...jsonTexts(rawFields) };
    const { before, endpoint } = await updateEndpoint(context, workspace, params.id, fields, authorOf(caller));
    const [from, to] = [presentForAudit(context, before), presentForAudit(context, endpoint)];
    const basicAuth = from.has_basic_auth === to.has_basic_auth ? [] : ['has_basic_auth'];
    context.changed(changesOf([...changedFields(context, before, endpoint), ...basicAuth], from, to));
    return presentEndpoint(endpoint, { context, caller });
  },

  async compareEndpoint({ context, params, body, rawFields, caller }) {
    const workspace = await requireWorkspace(context.db, params.id);
    const fields = { ...body, ...jsonTexts(rawFields) };
    const found = await compareEndpoint(context, workspace, params.endpointId, fields, authorOf(caller));
    return { changed: found.changed, secret_retired: found.secretRetired };
  },

  deleteEndpoint: ({ context, workspace, params }) =>
    deleteEndpoint(context, { workspaceKey: workspace.key, id: params.id }),

  async rotateSecret({ context, workspace, params, body, caller }) {
    const { endpoint, secret, overlapEnd } = await rotateSecret(context, workspace, params.id, body, authorOf(caller));
    context.changed({ secret: { from: MASK, to: MASK } });
    return {
      secret,
      public_key: endpoint.publicKey,
      previous_public_key: endpoint.previousPublicKey,
      previous_secret_expires_at: overlapEnd.toISOString(),
    };
  },
};
