import { isAdmin, MASK, notFound, versionOf, type Delivery, type DeliveryDetail } from '@hookline/contract';
import { toDeliveryError } from '@hookline/core/endpoints';
import { renderBody } from '@hookline/core/formats';
import {
  findDelivery,
  listAttemptDetails,
  listDeliveries,
  type AttemptDetailRow,
  type DeliveryRow,
} from '@hookline/core/log';
import { keepMissing, redeliver, sendTestEvent } from '@hookline/core/recovery';
import { dataAt, findEvent, findLoggedEndpoint, type EndpointRow, type Sql } from '@hookline/db/reads';
import type { Call, Handlers } from '../handler.ts';
import { readPage } from '../http/paging.ts';
import { exampleToSend } from './example-tests.ts';

export function presentDelivery(row: DeliveryRow): Delivery {
  const last = row.attempts.at(-1);
  return {
    id: row.id,
    endpoint_id: row.endpointId,
    event_id: row.eventId,
    event_type: row.eventType,
    status: row.status,
    origin: row.origin,
    arrived: row.arrived,
    waiting_for: row.waitingFor,
    attempt_count: row.attemptCount,
    response_status: last?.responseStatus ?? null,
    last_error: toDeliveryError(row),
    created_at: row.createdAt,
    last_attempt_at: last?.startedAt ?? null,
    next_attempt_at: row.nextAttemptAt,
    completed_at: row.completedAt,
    attempts: row.attempts.map((attempt) => ({
      number: attempt.number,
      status: attempt.errorCode ? 'failed' : 'delivered',
      host: attempt.url.split('/')[2] ?? attempt.url,
      url: attempt.url.includes('/') ? attempt.url : null,
      started_at: attempt.startedAt,
      duration_ms: attempt.durationMs,
      response_status: attempt.responseStatus,
      error: toDeliveryError(attempt),
    })),
  };
}

/** Streaming holds back a character that the cut has split. */
const responseText = (body: Buffer): string => new TextDecoder().decode(body, { stream: true });

/** With a signature and the body, a request could be replayed, which only a caller with `write` may bring about. */
function presentHeaders(
  stored: AttemptDetailRow['headers'] | undefined,
  showsSignatures: boolean,
): Pick<DeliveryDetail['attempts'][number], 'request_headers' | 'response_headers' | 'response_truncated'> {
  if (!stored) return { request_headers: null, response_headers: null, response_truncated: null };
  const hidden = showsSignatures ? [] : stored.signatures;
  const shown = (headers: Record<string, string>): Record<string, string> =>
    Object.fromEntries(Object.entries(headers).map(([name, text]) => [name, hidden.includes(name) ? MASK : text]));
  return {
    request_headers: shown(stored.request),
    response_headers: stored.response && shown(stored.response),
    response_truncated: stored.truncated,
  };
}

async function requireLoggedEndpoint(db: Sql, workspaceKey: number, id: string): Promise<EndpointRow> {
  const endpoint = await findLoggedEndpoint(db, workspaceKey, id);
  if (!endpoint) throw notFound('endpoint', id);
  return endpoint;
}

/** With `endpointId`, it must be a delivery to that endpoint. */
async function readDetail(
  { context: { db, clock }, workspace, caller }: Pick<Call<'getDelivery'>, 'context' | 'workspace' | 'caller'>,
  id: string,
  endpointId?: string,
): Promise<DeliveryDetail> {
  const row = await findDelivery(db, id, clock.now());
  const endpoint = row && (await findLoggedEndpoint(db, workspace.key, row.endpointId));
  if (!endpoint || endpoint.id !== (endpointId ?? endpoint.id)) throw notFound('delivery', id);
  const [event, details] = await Promise.all([findEvent(db, workspace.key, row.eventId), listAttemptDetails(db, id)]);
  // A deleted endpoint has lost its template.
  const sent =
    endpoint.disabledReason !== 'deleted' &&
    event?.data &&
    (await renderBody(db, endpoint, {
      ...event,
      data: dataAt({ ...event, data: event.data }, versionOf(endpoint, workspace)),
      workspaceId: workspace.id,
    }));
  const { attempts, ...delivery } = presentDelivery(row);
  return {
    ...delivery,
    request_body: typeof sent === 'string' ? sent : null,
    attempts: attempts.map((attempt) => {
      const { responseBody, headers } = details.find(({ number }) => number === attempt.number) ?? {};
      return {
        ...attempt,
        response_body: responseBody ? responseText(responseBody) : null,
        ...presentHeaders(headers, caller.scopes.includes('write')),
      };
    }),
  };
}

export const deliveryHandlers: Handlers<
  'listDeliveries' | 'getDelivery' | 'findDelivery' | 'redeliver' | 'sendEvent' | 'sendTest'
> = {
  async listDeliveries({ context: { db, clock }, workspace, params, query }) {
    const endpoint = await requireLoggedEndpoint(db, workspace.key, params.id);
    const { status, event_type: eventType, event_id: eventId, missing, since, until } = query;
    return readPage(query, {
      list: endpoint.id,
      async fetch(page) {
        const filter = { ...page, status, eventType, eventId, notArrived: missing, since, until };
        const { rows, next } = await listDeliveries(db, endpoint, filter, clock.now());
        return { rows: missing ? await keepMissing(db, endpoint.id, rows) : rows, next };
      },
      present: presentDelivery,
    });
  },

  getDelivery: (call) => readDetail(call, call.params.deliveryId, call.params.id),

  findDelivery: (call) => readDetail(call, call.params.id),

  async redeliver({ context, workspace, caller, params: { id, deliveryId } }) {
    const resend = { deliveryId, maySendCancelled: isAdmin(caller) };
    return presentDelivery(await redeliver(context, { workspaceKey: workspace.key, id }, resend));
  },

  async sendEvent({ context, workspace, caller, params: { id, eventId } }) {
    const resend = { eventId, maySendCancelled: isAdmin(caller) };
    return presentDelivery(await redeliver(context, { workspaceKey: workspace.key, id }, resend));
  },

  async sendTest(call) {
    const { context, workspace, params } = call;
    return presentDelivery(
      await sendTestEvent(context, { workspaceKey: workspace.key, id: params.id }, await exampleToSend(call)),
    );
  },
};
