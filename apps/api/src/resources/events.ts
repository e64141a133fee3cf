import { checkPayloadVersion, notFound, RawJson, type FeedEvent } from '@hookline/contract';
import { eraseEvent, withCancelled } from '@hookline/core/incidents';
import { listEventDeliveries, outcomesOf } from '@hookline/core/log';
import { dataAt, findEvent, pageOfEndpoints, searchEvents, type EventRow, type Sql } from '@hookline/db/reads';
import { workspaceHeader } from '../auth/caller.ts';
import { readFeedPage } from '../feed.ts';
import type { Api, Call, Handlers } from '../handler.ts';
import { readPage } from '../http/paging.ts';
import { presentDelivery } from './deliveries.ts';
import { withShownUrl } from './shown-url.ts';

type ShownEvent = EventRow & { cancelled: boolean };

/** Unless it is cancelled, it prints as the same bytes as the body of a `combined` delivery. */
function presentEvent({ id, type, createdAt, sequence, data, cancelled }: ShownEvent): FeedEvent {
  const payload = data ? { data: new RawJson(data.toString()) } : { data: null, erased: true as const };
  return { id, type, created_at: createdAt.toISOString(), sequence, ...payload, ...(cancelled && { cancelled }) };
}

export function presentExpanded(row: ShownEvent, { expand }: { expand?: 'keys' }): FeedEvent {
  if (!expand) return presentEvent(row);
  const keys = { resource_id: row.resourceId, ordering_key: row.orderingKey, idempotency_key: row.idempotencyKey };
  return { ...presentEvent(row), ...keys };
}

/** The event with the one shape that a reader of that payload version gets. */
export function seenAt<Row extends EventRow>(row: Row, version: string): Row {
  return { ...row, data: row.data && dataAt({ ...row, data: row.data }, version), dataBefore: null };
}

function askedVersion({ context, workspace, query }: Call<'getEvent' | 'listEvents'>): string {
  checkPayloadVersion(query.payload_version, context.clock.now());
  return query.payload_version ?? workspace.payloadVersion;
}

async function requireEvent(db: Sql, workspaceKey: number, id: string): Promise<EventRow> {
  const event = await findEvent(db, workspaceKey, id);
  if (!event) throw notFound('event', id);
  return event;
}

export function eventHandlers({
  auth,
}: Api): Handlers<'listEvents' | 'getEvent' | 'listEventDeliveries' | 'listEventEndpoints' | 'eraseEvent' | 'search'> {
  return {
    async listEvents(call) {
      const {
        context: { db },
        workspace,
        query,
      } = call;
      const version = askedVersion(call);
      const page = await readFeedPage(db, workspace.key, query);
      return {
        ...page,
        data: (await withCancelled(db, page.data)).map((row) => presentExpanded(seenAt(row, version), query)),
      };
    },

    async getEvent(call) {
      const {
        context: { db },
        workspace,
        params,
        query,
      } = call;
      const version = askedVersion(call);
      const [event] = await withCancelled(db, [await requireEvent(db, workspace.key, params.id)]);
      return presentExpanded(seenAt(event as ShownEvent, version), query);
    },

    async listEventEndpoints({ context, caller, workspace, params, query }) {
      const { db } = context;
      const event = await requireEvent(db, workspace.key, params.id);
      return readPage(query, {
        list: `endpoints-${event.id}`,
        async fetch(page) {
          const { rows, next } = await pageOfEndpoints(db, workspace.key, page);
          return { rows: await outcomesOf(db, workspace, event, rows), next };
        },
        present: ({ endpoint: { id, url, description }, ...outcome }) =>
          withShownUrl({ context, caller }, { endpoint_id: id, url, description, ...outcome }),
      });
    },

    async listEventDeliveries({ context: { db, clock }, workspace, params, query }) {
      const { id } = await requireEvent(db, workspace.key, params.id);
      return readPage(query, {
        list: id,
        fetch: (page) => listEventDeliveries(db, id, page, clock.now()),
        present: presentDelivery,
      });
    },

    async eraseEvent({ context, caller, request, params }) {
      const key = await eraseEvent(
        context,
        params.id,
        workspaceHeader(request) === undefined ? undefined : (await auth.workspaceOf(caller, request)).key,
      );
      context.concerns({ key });
    },

    search: ({ context: { db }, workspaces, query }) =>
      readPage(query, {
        list: 'search',
        async fetch(page) {
          const { rows, next } = await searchEvents(db, query.q, { ...page, workspaces });
          return { rows: await withCancelled(db, rows), next };
        },
        present: (row) => ({
          ...presentEvent(seenAt(row, row.payloadVersion)),
          workspace_id: row.workspaceId,
          resource_id: row.resourceId,
          delivery_count: row.deliveryCount,
        }),
      }),
  };
}
