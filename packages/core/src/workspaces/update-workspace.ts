import { checkPayloadVersion, notFound, type PolicyFields, type UpdateWorkspace } from '@hookline/contract';
import { findWorkspace, type WorkspaceRow } from '@hookline/db';
import type { Context } from '../context.ts';
import { holdFormatsOf } from '../formats/find-format.ts';
import { endFilteredSubscriptions } from '../owed/subscriptions.ts';
import { requireWorkspace } from './find-workspace.ts';
import { storedMetadata } from './metadata.ts';
import { withNewVersion } from './versioned-change.ts';

/** `policy` is merged by field. */
export async function updateWorkspace(
  { db, clock }: Context,
  id: string,
  fields: UpdateWorkspace,
): Promise<WorkspaceRow> {
  checkPayloadVersion(fields.payload_version, clock.now());
  const { key } = await requireWorkspace(db, id);
  return withNewVersion(db, key, async (tx, lastSequence) => {
    // Read again under the lock, so that two changes at once both count.
    const workspace = await findWorkspace(tx, { key });
    if (!workspace) throw notFound('workspace', id);
    await holdFormatsOf(tx, fields.policy);
    const policy = { ...(workspace.policy as PolicyFields) };
    for (const field of fields.reset_policy ?? []) delete policy[field];
    const { payload_version: payloadVersion = workspace.payloadVersion } = fields;
    if (payloadVersion !== workspace.payloadVersion) await endFilteredSubscriptions(tx, { ...workspace, lastSequence });
    const data = {
      payloadVersion,
      name: fields.name,
      contactEmail: fields.contact_email,
      metadata: storedMetadata(fields.metadata),
      preset: fields.preset,
      policy: { ...policy, ...fields.policy },
    };
    return (await tx.models((m) => m.workspace.update({ where: { key }, data }))) as WorkspaceRow;
  });
}
