import type { PolicyFields, PresetName, Workspace } from '@hookline/contract';
import type { Context } from '@hookline/core';
import {
  createWorkspace,
  deleteWorkspace,
  metadataOf,
  policyOf,
  requireWorkspace,
  updateWorkspace,
} from '@hookline/core/workspaces';
import { pageOfWorkspaces, type WorkspaceRow } from '@hookline/db/reads';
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

export function workspaceHandlers({
  auth,
}: Api): Handlers<'createWorkspace' | 'listWorkspaces' | 'getWorkspace' | 'updateWorkspace' | 'deleteWorkspace'> {
  return {
    async createWorkspace({ context, body }) {
      const row = await createWorkspace(context, body);
      context.concerns({ key: row.key });
      return presentWorkspace(context, row);
    },

    listWorkspaces: ({ context, query }) =>
      readPage(query, {
        list: 'workspaces',
        fetch: (page) => pageOfWorkspaces(context.db, { ...page, search: query.q?.trim() }),
        present: (row) => presentWorkspace(context, row),
      }),

    getWorkspace: async ({ context, params }) =>
      presentWorkspace(context, await requireWorkspace(context.db, params.id)),

    updateWorkspace: async ({ context, params, body }) =>
      presentWorkspace(context, await updateWorkspace(context, params.id, body)),

    async deleteWorkspace({ context, params }) {
      await deleteWorkspace(context, params.id);
      context.afterCommit(() => auth.forget());
    },
  };
}
