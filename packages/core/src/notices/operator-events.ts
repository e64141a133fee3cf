import { OPERATOR_WORKSPACE } from '@hookline/contract';
import { distinctValues, findWorkspace, statement, walkIndex, type Notice } from '@hookline/db';
import { takeTurns, untilNone, type Steps } from '@hookline/runtime';
import type { Context } from '../context.ts';
import { hashData } from '../publishing/idempotency.ts';
import { Publisher } from '../publishing/publisher.ts';
import type { Draft } from '../publishing/submission.ts';

const BATCH = 500;

const listWorkspaces = statement<object, { workspaceKey: number }>(distinctValues('notices', 'workspace_key'));

const listOldest = statement<{ aboutKey: number }, Notice>(
  `SELECT * FROM notices
   WHERE ${walkIndex({ from: { workspace_key: '$aboutKey::int', id: "''::text" }, direction: 'ASC', rows: BATCH })}`,
);

const deleteNotices = statement<{ notices: Notice[] }>('DELETE FROM notices WHERE id = ANY($notices.id)');

/** The notice's id is its idempotency key, so one that is published twice makes one event. */
function toDraft(workspaceKey: number, { id, type, data: text }: Notice): Draft {
  const data = Buffer.from(text);
  const about = JSON.parse(text) as { endpoint_id: string };
  return {
    workspaceKey,
    type,
    data,
    dataBefore: null,
    dataHash: hashData(id, { data, dataBefore: null }),
    idempotencyKey: id,
    resourceId: about.endpoint_id,
    orderingKey: null,
    traceparent: null,
    field: '',
  };
}

/** Publishes the stored notices in the operator's workspace. The workspaces that they are about take turns. */
export function publishOperatorEvents(context: Context): Steps {
  const { db } = context;
  const publisher = new Publisher(context);
  async function publishBatch(aboutKey: number): Promise<unknown[]> {
    const notices = await listOldest(db, { aboutKey });
    if (notices.length === 0) return notices;
    const workspaceKey = (await findWorkspace(db, { id: OPERATOR_WORKSPACE }))?.key as number;
    await publisher.publish(notices.map((notice) => toDraft(workspaceKey, notice)));
    await deleteNotices(db, { notices });
    return notices;
  }
  return takeTurns(
    () => listWorkspaces(db, {}),
    ({ workspaceKey }) => untilNone(() => publishBatch(workspaceKey)),
  );
}
