import { ApiError, checkPayloadVersion, dayOf, OPERATOR_WORKSPACE, type CreateWorkspace } from '@hookline/contract';
import { isUniqueViolation, statement, type WorkspaceRow } from '@hookline/db';
import { newId, systemClock, type Settings } from '@hookline/runtime';
import { withDatabase, type Context } from '../context.ts';
import { holdFormatsOf } from '../formats/find-format.ts';
import { storedMetadata } from './metadata.ts';

export async function createWorkspace(
  { db, clock, settings }: Pick<Context, 'db' | 'clock' | 'settings'>,
  fields: CreateWorkspace,
): Promise<WorkspaceRow> {
  const createdAt = clock.now();
  checkPayloadVersion(fields.payload_version, createdAt);
  const workspace = {
    id: fields.id ?? newId('ws', createdAt),
    name: fields.name,
    contactEmail: fields.contact_email ?? null,
    metadata: storedMetadata(fields.metadata),
    preset: fields.preset ?? settings.HOOKLINE_PRESET,
    policy: fields.policy ?? {},
    payloadVersion: fields.payload_version ?? dayOf(createdAt),
    createdAt,
  };
  try {
    return await db.transaction(async (tx) => {
      await holdFormatsOf(tx, fields.policy);
      return (await tx.models((m) =>
        m.workspace.create({ data: { ...workspace, counter: { create: {} } } }),
      )) as WorkspaceRow;
    });
  } catch (error) {
    if (isUniqueViolation(error))
      throw new ApiError('ALREADY_EXISTS', `id: there is a workspace ${workspace.id} already.`);
    throw error;
  }
}

// Gives a row if any workspace was ever made, even one since deleted.
const hasHadWorkspaces = statement(
  `SELECT FROM workspaces_key_seq WHERE last_value > (SELECT key FROM workspaces WHERE id = '${OPERATOR_WORKSPACE}')`,
);

/** Only on a new database, so that a `demo` which the operator has deleted stays deleted. */
export function createDemoWorkspace(settings: Settings): Promise<void> {
  return withDatabase(settings, async (db) => {
    if (await hasHadWorkspaces.first(db, {})) return;
    const demo = { id: 'demo', name: 'Demo' };
    await createWorkspace({ db, settings, clock: systemClock }, demo).catch((error: unknown) => {
      // Another process has just made it.
      if (!(error instanceof ApiError)) throw error;
    });
  });
}
