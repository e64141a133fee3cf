import { ApiError, invalid, matchesWorkspace, notFound, type NewEvent } from '@hookline/contract';
import { hashData, type Draft, type Published } from '@hookline/core/publishing';
import { inSlices, type Sliced } from '@hookline/runtime';
import { Counter } from 'prom-client';
import { checkOwnWorkspace } from '../auth/access.ts';
import { workspaceHeader } from '../auth/caller.ts';
import type { Api, Call, Handlers } from '../handler.ts';
import { keyInHeader } from '../http/idempotency-key.ts';
import { payloadsOf } from '../http/payloads.ts';

interface Submitted {
  event: NewEvent;
  /** Starts a message about it. */
  field: string;
}

type Publishing = Pick<Call<'publish'>, 'caller' | 'request' | 'ticket'>;

/** The id of the workspace that the event is for. */
function workspaceIdOf({ caller, request }: Publishing, { event, field }: Submitted): string {
  checkOwnWorkspace(caller, event.workspace_id, `${field}workspace_id`);
  const id = caller.kind === 'admin' ? (event.workspace_id ?? workspaceHeader(request)) : caller.workspaceId;
  if (id === undefined)
    throw invalid(`${field}workspace_id`, 'with the admin key, name the workspace here or in the header Workspace-Id');
  return id;
}

function* toDrafts(
  call: Publishing,
  all: Submitted[],
  workspaceKeys: Map<string, number | undefined>,
  traceparent: string | null,
): Sliced<Draft[]> {
  const drafts: Draft[] = [];
  for (const submitted of all) {
    const { event, field } = submitted;
    const key = event.idempotency_key ?? null;
    const payloads = payloadsOf(event, field);
    const id = workspaceIdOf(call, submitted);
    const workspaceKey = workspaceKeys.get(id);
    if (workspaceKey === undefined) {
      const { code, message } = notFound('workspace', id.slice(0, 128));
      const named = event.workspace_id ? `${field}workspace_id` : 'Workspace-Id';
      throw new ApiError(code, `${named}: ${message}`, named);
    }
    drafts.push({
      workspaceKey,
      type: event.type,
      data: payloads.data,
      dataBefore: payloads.dataBefore,
      dataHash: hashData(key, payloads),
      idempotencyKey: key,
      resourceId: event.resource_id ?? null,
      orderingKey: event.ordering_key ?? null,
      traceparent,
      field,
    });
    yield;
  }
  return drafts;
}

export function publishHandlers({ context, auth, catalogue, publisher }: Api): Handlers<'publish' | 'publishBatch'> {
  const accepted = new Counter({
    name: 'hookline_events_published_total',
    help: 'Events accepted; a repeat is one whose idempotency key was known.',
    labelNames: ['result'],
    registers: [context.metrics],
  });

  for (const result of ['new', 'repeat']) accepted.inc({ result }, 0);

  /** By id. The workspaces of a batch are looked up together. */
  async function workspaceKeysOf(call: Publishing, all: Submitted[]): Promise<Map<string, number | undefined>> {
    const { caller, ticket } = call;
    if (caller.kind !== 'admin') return new Map([[caller.workspaceId, caller.workspaceKey]]);
    const ids = [...new Set(all.map((submitted) => workspaceIdOf(call, submitted)))];
    const [only] = ids as [string];
    if (ids.length === 1 && matchesWorkspace(caller.workspaces, only)) await ticket.chargeTo(only);
    return new Map(await Promise.all(ids.map(async (id) => [id, await auth.workspaceKeyOf(caller, id)] as const)));
  }

  async function commit(call: Publishing, all: Submitted[], traceparent: string | null): Promise<Published[]> {
    const workspaceKeys = await workspaceKeysOf(call, all);
    const drafts = await inSlices(call.ticket.owner, toDrafts(call, all, workspaceKeys, traceparent));
    await catalogue.review(drafts);
    const published = await publisher.publish(drafts);
    for (const { repeat } of published) accepted.inc({ result: repeat ? 'repeat' : 'new' });
    return published;
  }

  const publishAll = (call: Publishing, all: Submitted[]): Promise<Published[]> =>
    context.tracing?.aroundPublish(call.request.get('traceparent'), (traceparent) => commit(call, all, traceparent)) ??
    commit(call, all, null);

  return {
    async publish(call) {
      const { body, request, response } = call;
      const key = keyInHeader(request);
      if (key && body.idempotency_key && key !== body.idempotency_key)
        throw invalid('idempotency_key', 'differs from the header Idempotency-Key; send one of them');
      body.idempotency_key ??= key;
      const [published] = await publishAll(call, [{ event: body, field: '' }]);
      const { receipt, repeat } = published as Published;
      if (repeat) response.statusCode = 200;
      response.locals.logged = { event_id: receipt.id };
      return receipt;
    },

    async publishBatch(call) {
      const { body, request, response } = call;
      if (request.get('idempotency-key') !== undefined)
        throw invalid('Idempotency-Key', 'a batch takes no such header; give each event its own idempotency_key');
      const all = body.events.map((event, index) => ({ event, field: `events[${index}].` }));
      const published = await publishAll(call, all);
      const receipts = published.map(({ receipt }) => receipt);
      response.locals.logged = { event_ids: receipts.map(({ id }) => id) };
      const repeats = published.flatMap(({ repeat }, index) => (repeat ? [index] : []));
      return { data: receipts, repeats, answered_at: context.clock.now().toISOString() };
    },
  };
}
