import { ApiError, OPERATOR_WORKSPACE } from '@hookline/contract';
import type { Context } from '../context.ts';
import { markEndpointsDeleted } from '../endpoints/delete-endpoint.ts';
import { requireWorkspace } from './find-workspace.ts';
import { withNewVersion } from './versioned-change.ts';

/** Stops everything at once. The janitor erases the data afterwards. */
export async function deleteWorkspace({ db, clock }: Context, id: string): Promise<void> {
  if (id === OPERATOR_WORKSPACE)
    throw new ApiError('FORBIDDEN', 'The workspace "operator" is built in, and cannot be deleted.');
  const { key } = await requireWorkspace(db, id);
  await withNewVersion(db, key, async (tx) => {
    await markEndpointsDeleted(tx, { workspaceKey: key, now: clock.now() });
    await tx.models(async (m) => {
      await m.workspace.update({ where: { key }, data: { id: null, name: '', contactEmail: null, metadata: null } });
      await m.apiKey.deleteMany({ where: { workspaceKey: key } });
      await m.email.deleteMany({ where: { workspaceKey: key } });
    });
  });
}
