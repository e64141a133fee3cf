import { notFound, ROUTES, type Recovery } from '@hookline/contract';
import { requireEndpoint } from '@hookline/core/endpoints';
import {
  countMissing,
  countOutcomes,
  findRecovery,
  listMissing,
  listRecoveries,
  previewRecovery,
  startRecovery,
  stopRecovery,
  type RecoveryRow,
} from '@hookline/core/recovery';
import type { Sql } from '@hookline/db/reads';
import { checkAccess } from '../auth/access.ts';
import { changesBetween, pick } from '../field-changes.ts';
import type { Handlers } from '../handler.ts';
import { readPage } from '../http/paging.ts';

function presentRecovery(row: RecoveryRow): Recovery {
  const size = row.lastSequence - row.afterSequence;
  return {
    id: row.id,
    endpoint_id: row.endpointId,
    status: row.cancelledAt ? 'cancelled' : row.completedAt ? 'done' : 'running',
    queued: row.queued,
    retried: row.retried,
    skipped: row.skipped,
    waiting: row.waiting,
    progress: size === 0 ? 1 : Math.min(Math.max((row.furthestSequence - row.afterSequence) / size, 0), 1),
    effective_since: (row.effectiveSince ?? row.since).toISOString(),
    events: row.events.length > 0 ? row.events : null,
    rate_per_second: row.ratePerSecond,
    since: row.since.toISOString(),
    until: row.until?.toISOString() ?? null,
    created_at: row.createdAt.toISOString(),
    completed_at: row.completedAt?.toISOString() ?? null,
  };
}

async function requireRecovery(sql: Sql, endpointId: string, id: string): Promise<RecoveryRow> {
  const row = await findRecovery(sql, endpointId, id);
  if (!row) throw notFound('recovery', id);
  return row;
}

export const recoveryHandlers: Handlers<
  'recover' | 'listRecoveries' | 'getRecovery' | 'previewRecovery' | 'stopRecovery' | 'getMissing' | 'listMissingEvents'
> = {
  async recover({ context, workspace, caller, request, params, body }) {
    if (body.enable) checkAccess(caller, ROUTES.updateEndpoint, request);
    const endpoint = { workspaceKey: workspace.key, id: params.id };
    const wasOff = body.enable && (await requireEndpoint(context.db, workspace.key, params.id)).disabledReason !== null;
    const recovery = presentRecovery(
      await requireRecovery(context.db, endpoint.id, await startRecovery(context, endpoint, body)),
    );
    context.changed({
      ...changesBetween(null, pick(recovery, Object.keys(body))),
      ...(wasOff && { status: { from: 'disabled', to: 'enabled' } }),
    });
    return recovery;
  },

  previewRecovery: async ({ context, workspace, params, body }) =>
    previewRecovery(context, await requireEndpoint(context.db, workspace.key, params.id), body),

  stopRecovery: ({ context, workspace, params }) =>
    stopRecovery(context, { workspaceKey: workspace.key, id: params.id }, params.recoveryId),

  getMissing: async ({ context: { db }, workspace, params }) =>
    countMissing(db, (await requireEndpoint(db, workspace.key, params.id)).id),

  async listMissingEvents({ context: { db }, workspace, params, query }) {
    const { id } = await requireEndpoint(db, workspace.key, params.id);
    return readPage(query, {
      list: `missing-${id}`,
      position: /^\d{1,15}$/,
      fetch: (page) => listMissing(db, id, page),
      present: ({ eventId, type, createdAt, reason }) => ({
        event_id: eventId,
        event_type: type,
        created_at: createdAt.toISOString(),
        reason: reason ?? 'failed',
      }),
    });
  },

  async listRecoveries({ context: { db }, workspace, params, query }) {
    const { id } = await requireEndpoint(db, workspace.key, params.id);
    return readPage(query, {
      list: `recoveries-${id}`,
      fetch: (page) => listRecoveries(db, id, page),
      present: presentRecovery,
    });
  },

  async getRecovery({ context: { db }, workspace, params }) {
    const { id } = await requireEndpoint(db, workspace.key, params.id);
    const row = await requireRecovery(db, id, params.recoveryId);
    return { ...presentRecovery(row), outcomes: await countOutcomes(db, row.id) };
  },
};
