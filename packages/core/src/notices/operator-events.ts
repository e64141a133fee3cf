import { OPERATOR_WORKSPACE } from '@hookline/contract';
import { deleteNotices, findWorkspaceKey, listNotices, listWorkspacesWithNotices, type NoticeRow } from '@hookline/db';
import { takeTurns, untilNone, type Steps } from '@hookline/runtime';
import type { Context } from '../context.ts';
import { hashData } from '../publishing/idempotency.ts';
import { Publisher } from '../publishing/publisher.ts';
import type { Draft } from '../publishing/submission.ts';

const BATCH = 500;

/** The notice's id is its idempotency key, so one that is published twice makes one event. */
function toDraft(workspaceKey: number, { id, type, data: text }: NoticeRow): Draft {
  const data = Buffer.from(text);
  const about = JSON.parse(text) as { endpoint_id: string };
  return {
    workspaceKey,
    type,
    data,
    dataHash: hashData(id, data),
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
    const notices = await listNotices(db, aboutKey, BATCH);
    if (notices.length === 0) return notices;
    const workspaceKey = (await findWorkspaceKey(db, OPERATOR_WORKSPACE)) as number;
    await publisher.publish(notices.map((notice) => toDraft(workspaceKey, notice)));
    await deleteNotices(
      db,
      notices.map(({ id }) => id),
    );
    return notices;
  }
  return takeTurns(
    () => listWorkspacesWithNotices(db),
    ({ workspaceKey }) => untilNone(() => publishBatch(workspaceKey)),
  );
}
