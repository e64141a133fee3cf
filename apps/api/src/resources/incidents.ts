import { invalid, notFound, type Cancellation, type Erasure, type Freeze } from '@hookline/contract';
import {
  countInScope,
  createFreeze,
  findScope,
  findWithdrawal,
  liftFreeze,
  startCancellation,
  startErasure,
  type WithdrawalRow,
} from '@hookline/core/incidents';
import { pageOfFreezes, type FreezeRow, type Sql } from '@hookline/db/reads';
import type { Request } from 'express';
import { namedWorkspace } from '../auth/caller.ts';
import type { Handlers } from '../handler.ts';
import { readPage } from '../http/paging.ts';

const typesOf = (events: string[]): string[] | null => (events.includes('*') ? null : events);

function presentFreeze(row: FreezeRow): Freeze {
  return {
    id: row.id,
    workspace_id: row.workspace?.id ?? null,
    events: typesOf(row.events),
    reason: row.reason,
    created_at: row.createdAt.toISOString(),
  };
}

function presentProgress(row: WithdrawalRow): Erasure {
  return {
    id: row.id,
    status: row.done ? 'done' : 'running',
    cancelled: row.cancelled,
    erased: row.erased,
    workspace_id: row.workspaceId,
    created_at: row.createdAt.toISOString(),
    completed_at: row.done ? row.advancedAt.toISOString() : null,
  };
}

async function readCancellation(sql: Sql, id: string): Promise<Cancellation> {
  const [row] = await findWithdrawal(sql, { kind: 'cancellation', id });
  if (!row) throw notFound('cancellation', id);
  return {
    ...presentProgress(row),
    missing: row.missing,
    endpoint_id: row.endpointId,
    events: typesOf(row.events),
    since: row.since?.toISOString() ?? null,
    until: row.until?.toISOString() ?? null,
    erase: row.erase,
  };
}

async function readErasure(sql: Sql, id: string): Promise<Erasure> {
  const [row] = await findWithdrawal(sql, { kind: 'erasure', id });
  if (!row) throw notFound('erasure', id);
  return presentProgress(row);
}

/** An empty header comes from a variable that was never set, and must not widen what is stopped to every workspace. */
function workspaceToStop(request: Request, field: string | undefined): string | undefined {
  const named = namedWorkspace(request, field);
  if (named === undefined && request.get('workspace-id') === '')
    throw invalid(
      'workspace_id',
      'the header Workspace-Id is empty; name a workspace, or leave it out for all of them',
    );
  return named;
}

export const incidentHandlers: Handlers<
  | 'createFreeze'
  | 'listFreezes'
  | 'liftFreeze'
  | 'createCancellation'
  | 'getCancellation'
  | 'createErasure'
  | 'getErasure'
> = {
  async createFreeze({ context, body, request, response }) {
    const scope = await findScope(context.db, { ...body, workspace_id: workspaceToStop(request, body.workspace_id) });
    if (!body.dry_run) return presentFreeze(await createFreeze(context, scope, body.reason ?? null));
    const { count, capped } = await countInScope(context.db, scope, 'pending');
    response.statusCode = 200;
    return { count, capped };
  },

  async listFreezes({ context: { db }, query, request }) {
    const { workspaceKey } = await findScope(db, { workspace_id: namedWorkspace(request, query.workspace_id) });
    return readPage(query, {
      list: 'freezes',
      fetch: (page) => pageOfFreezes(db, workspaceKey, page),
      present: presentFreeze,
    });
  },

  async liftFreeze({ context, params }) {
    const { workspaceKey } = await liftFreeze(context, params.id);
    if (workspaceKey !== null) context.concerns({ key: workspaceKey });
  },

  async createCancellation({ context, body, request, response }) {
    const { erase = false, dry_run: dryRun, ...given } = body;
    const conditions = { ...given, workspace_id: workspaceToStop(request, body.workspace_id) };
    if (Object.values(conditions).every((value) => value === undefined))
      throw invalid('body', 'expected at least one of workspace_id, endpoint_id, events, since and until');
    const scope = await findScope(context.db, conditions);
    if (!dryRun) return readCancellation(context.db, await startCancellation(context, scope, erase));
    const pending = await countInScope(context.db, scope, 'pending');
    const missing = await countInScope(context.db, scope, 'missing');
    response.statusCode = 200;
    return {
      count: pending.count,
      missing: missing.count,
      oldest_missing_at: missing.oldestAt?.toISOString() ?? null,
      capped: pending.capped || missing.capped,
    };
  },

  getCancellation: ({ context, params }) => readCancellation(context.db, params.id),

  async createErasure({ context, body, request }) {
    const workspaceId = namedWorkspace(request, body.workspace_id);
    if (workspaceId === undefined) throw invalid('workspace_id', 'required, here or in the header Workspace-Id');
    const scope = await findScope(context.db, { workspace_id: workspaceId });
    return readErasure(context.db, await startErasure(context, scope, body.resource_id));
  },

  getErasure: ({ context, params }) => readErasure(context.db, params.id),
};
