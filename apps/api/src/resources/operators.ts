import { membersOf, RawJson, ROUTES, type AuditEntry, type OperatorKey, type Route } from '@hookline/contract';
import { createOperatorKey, revokeOperatorKey } from '@hookline/core/keys';
import { pageOfAuditLog, pageOfOperatorKeys, type AuditEntryRow, type OperatorKeyRow } from '@hookline/db/reads';
import { checkOwnWorkspace } from '../auth/access.ts';
import { namedWorkspace, type OperatorCaller } from '../auth/caller.ts';
import { changesBetween } from '../field-changes.ts';
import type { Api, Handlers } from '../handler.ts';
import { readPage } from '../http/paging.ts';

function presentKey(row: OperatorKeyRow): OperatorKey {
  return {
    id: row.id,
    name: row.name,
    role: row.role,
    workspaces: row.workspaces,
    payloads: row.payloads,
    created_at: row.createdAt.toISOString(),
    created_by: row.createdBy,
    expires_at: row.expiresAt?.toISOString() ?? null,
    last_used_at: row.lastUsedAt?.toISOString() ?? null,
  };
}

/** What a workspace may know of the operator's own routes. A freeze's reason, or a workspace's metadata or former brand, is not for it. */
const SHARED_FIELDS = ['name', 'scopes', 'workspace_id', 'endpoint_id', 'events', 'since', 'until', 'erase'];

/** The values are passed on as they are stored, so that a filter's numbers keep their digits. */
function presentChanges({ action, changes }: AuditEntryRow, forWorkspace: boolean): AuditEntry['changes'] {
  if (changes === null) return null;
  const showsAll = !forWorkspace || (ROUTES as Record<string, Route>)[action]?.access !== 'admin';
  const shown = membersOf(changes).filter(({ key }) => showsAll || SHARED_FIELDS.includes(key));
  return Object.fromEntries(
    shown.map(({ key, text }) => {
      const [from, to] = membersOf(text).map((side) => new RawJson(side.text));
      return [key, { from, to }];
    }),
  );
}

/** A workspace is told that an operator acted, but not which one. */
function presentEntry(row: AuditEntryRow, forWorkspace: boolean): AuditEntry {
  return {
    id: row.id,
    created_at: row.createdAt.toISOString(),
    actor: {
      kind: row.actorKind,
      id: forWorkspace && row.byOperator ? null : row.actorId,
      name: forWorkspace && (row.actorKind === 'admin' || row.actorKind === 'user') ? null : row.actorName,
    },
    action: row.action,
    workspace_id: row.workspaceId,
    target_id: row.targetId,
    fields: row.fields,
    changes: presentChanges(row, forWorkspace),
    request_id: row.requestId,
  };
}

type Names = 'createOperatorKey' | 'listOperatorKeys' | 'revokeOperatorKey' | 'listAuditLog';

export function operatorHandlers({ auth }: Api): Handlers<Names> {
  return {
    async createOperatorKey({ context, caller, body }) {
      const created = await createOperatorKey(context, body, caller as OperatorCaller);
      const { name, role, workspaces, payloads, expiresAt } = created;
      context.changed(changesBetween(null, { name, role, workspaces, payloads, expires_at: expiresAt }));
      return { ...presentKey(created), key: created.key };
    },

    listOperatorKeys: ({ context, query }) =>
      readPage(query, {
        list: 'operator-keys',
        fetch: (page) => pageOfOperatorKeys(context.db, { ...page, createdBy: query.created_by }),
        present: presentKey,
      }),

    async revokeOperatorKey({ context, params }) {
      await revokeOperatorKey(context, params.id);
      context.afterCommit(() => auth.forget());
    },

    async listAuditLog({ context, caller, workspace, query, request }) {
      const { actor_id: actorId, target_id: targetId, action, since, until } = query;
      checkOwnWorkspace(caller, query.workspace_id, 'workspace_id');
      const workspaceId = namedWorkspace(request, query.workspace_id);
      const whose = workspace ? { workspaceKey: workspace.key } : { workspaceId };
      return readPage(query, {
        list: 'audit-log',
        fetch: (page) => pageOfAuditLog(context.db, { ...page, ...whose, actorId, targetId, action, since, until }),
        present: (row) => presentEntry(row, workspace !== undefined),
      });
    },
  };
}
