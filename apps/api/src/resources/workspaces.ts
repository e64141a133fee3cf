import {
  ApiError,
  isAdmin,
  matchesWorkspace,
  type PolicyFields,
  type PresetName,
  type Workspace,
} from '@hookline/contract';
import type { Context } from '@hookline/core';
import type { FieldChanges } from '@hookline/core/audit';
import {
  createWorkspace,
  deleteWorkspace,
  metadataOf,
  policyOf,
  requireWorkspace,
  updateWorkspace,
} from '@hookline/core/workspaces';
import { pageOfWorkspaces, type WorkspaceRow } from '@hookline/db/reads';
import type { Caller } from '../auth/caller.ts';
import { changesBetween, pick } from '../field-changes.ts';
import type { Api, Handlers } from '../handler.ts';
import { readPage } from '../http/paging.ts';

function presentWorkspace(context: Context, row: WorkspaceRow): Workspace {
  return {
    id: row.id,
    name: row.name,
    contact_email: row.contactEmail,
    metadata: metadataOf(row),
    payload_version: row.payloadVersion,
    preset: row.preset as PresetName,
    policy: policyOf(context, row),
    own_policy: row.policy as PolicyFields,
    created_at: row.createdAt.toISOString(),
  };
}

/** Of the policy in force, only the fields that differ. */
function changesOfWorkspace(before: Workspace, after: Workspace): FieldChanges {
  const fields = Object.keys(changesBetween(before.policy, after.policy));
  const narrowed = (shown: Workspace): object => ({ ...shown, policy: pick(shown.policy, fields), own_policy: null });
  return changesBetween(narrowed(before), narrowed(after));
}

/** Whoever could allow templates could then set one. */
function checkTemplates(caller: Caller, wanted: PolicyFields | undefined, inForce: PolicyFields): void {
  if (!wanted?.endpoint_templates || inForce.endpoint_templates || isAdmin(caller)) return;
  const field = 'policy.endpoint_templates';
  throw new ApiError('FORBIDDEN', `${field}: only the role admin may allow templates.`, field);
}

export function workspaceHandlers({
  auth,
}: Api): Handlers<'createWorkspace' | 'listWorkspaces' | 'getWorkspace' | 'updateWorkspace' | 'deleteWorkspace'> {
  return {
    async createWorkspace({ context, caller, workspaces, body }) {
      if (!matchesWorkspace(workspaces, body.id ?? ''))
        throw new ApiError(
          'FORBIDDEN',
          `id: give one of those that this key is limited to: ${workspaces?.join(', ')}.`,
          'id',
        );
      checkTemplates(caller, body.policy, context.settings.HOOKLINE_POLICY);
      const row = await createWorkspace(context, body);
      context.concerns({ key: row.key });
      const made = presentWorkspace(context, row);
      context.changed(changesBetween(null, pick({ ...made, policy: made.own_policy }, Object.keys(body))));
      return made;
    },

    listWorkspaces: ({ context, workspaces, query }) =>
      readPage(query, {
        list: 'workspaces',
        fetch: (page) => pageOfWorkspaces(context.db, { ...page, workspaces, search: query.q?.trim() }),
        present: (row) => presentWorkspace(context, row),
      }),

    getWorkspace: async ({ context, params }) =>
      presentWorkspace(context, await requireWorkspace(context.db, params.id)),

    async updateWorkspace({ context, caller, params, body }) {
      const before = presentWorkspace(
        context,
        await context.readBefore(params.id, () => requireWorkspace(context.db, params.id)),
      );
      const after = presentWorkspace(context, await updateWorkspace(context, params.id, body));
      // By the outcome, since `reset_policy` can allow them too. A refusal rolls the change back.
      checkTemplates(caller, after.policy, before.policy);
      context.changed(changesOfWorkspace(before, after));
      return after;
    },

    async deleteWorkspace({ context, params }) {
      await deleteWorkspace(context, params.id);
      context.afterCommit(() => auth.forget());
    },
  };
}
