import { invalid, matchesWorkspace, notFound, type Cancellation, type Erasure, type Freeze } from '@hookline/contract';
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
import { checkUnlimited } from '../auth/access.ts';
import { limitOf, namedWorkspace, type Caller, type OperatorCaller } from '../auth/caller.ts';
import { changesBetween, pick } from '../field-changes.ts';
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

async function requireWithdrawal(
  { context, caller }: { context: { db: Sql }; caller: Caller },
  kind: 'cancellation' | 'erasure',
  id: string,
): Promise<WithdrawalRow> {
  const [row] = await findWithdrawal(context.db, { kind, id });
  if (!row || (row.workspaceId !== null && !matchesWorkspace(limitOf(caller), row.workspaceId)))
    throw notFound(kind, id);
  if (row.workspaceId === null) checkUnlimited(caller as OperatorCaller);
  return row;
}

function presentCancellation(row: WithdrawalRow): Cancellation {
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
    if (!body.dry_run) {
      const freeze = presentFreeze(await createFreeze(context, scope, body.reason ?? null));
      context.changed(changesBetween(null, freeze));
      return freeze;
    }
    const { count, capped } = await countInScope(context.db, scope, 'pending');
    response.statusCode = 200;
    return { count, capped };
  },

  async listFreezes({ context: { db }, workspaces, query, request }) {
    const { workspaceKey } = await findScope(db, { workspace_id: namedWorkspace(request, query.workspace_id) });
    return readPage(query, {
      list: 'freezes',
      fetch: (page) => pageOfFreezes(db, workspaceKey, { ...page, workspaces }),
      present: presentFreeze,
    });
  },

  async liftFreeze({ context, params }) {
    const { workspaceKey, events, reason } = await liftFreeze(context, params.id);
    context.changed(changesBetween({ events: typesOf(events), reason }, null));
    if (workspaceKey !== null) context.concerns({ key: workspaceKey });
  },

  async createCancellation({ context, caller, body, request, response }) {
    const { erase = false, dry_run: dryRun, ...given } = body;
    const conditions = { ...given, workspace_id: workspaceToStop(request, body.workspace_id) };
    if (Object.values(conditions).every((value) => value === undefined))
      throw invalid('body', 'expected at least one of workspace_id, endpoint_id, events, since and until');
    const scope = await findScope(context.db, conditions);
    if (!dryRun) {
      const id = await startCancellation(context, scope, erase);
      const made = presentCancellation(await requireWithdrawal({ context, caller }, 'cancellation', id));
      context.changed(changesBetween(null, { ...pick(made, Object.keys(conditions)), erase: erase || null }));
      return made;
    }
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

  getCancellation: async (call) => presentCancellation(await requireWithdrawal(call, 'cancellation', call.params.id)),

  /** The audit log is not told the `resource_id`, which is among what is to be erased. */
  async createErasure({ context, caller, body, request }) {
    const workspaceId = namedWorkspace(request, body.workspace_id);
    if (workspaceId === undefined) throw invalid('workspace_id', 'required, here or in the header Workspace-Id');
    const scope = await findScope(context.db, { workspace_id: workspaceId });
    const id = await startErasure(context, scope, body.resource_id);
    return presentProgress(await requireWithdrawal({ context, caller }, 'erasure', id));
  },

  getErasure: async (call) => presentProgress(await requireWithdrawal(call, 'erasure', call.params.id)),
};
