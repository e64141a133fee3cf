// Starts, runs and stops recoveries. cursor.ts says what one picks, advance.ts how it lets that go, and pace.ts when.
import { notFound, type RecoverRequest } from '@hookline/contract';
import {
  endpointState,
  statement,
  withHistoryLock,
  type Database,
  type EndpointRef,
  type Transaction,
} from '@hookline/db';
import { newId, takeTurns, throttledWarning, type Steps } from '@hookline/runtime';
import { inBatches, together } from '../batches.ts';
import type { Context } from '../context.ts';
import { requireEnabledEndpoint, requireEndpoint } from '../endpoints/find-endpoint.ts';
import { resetHealth, saveEndpoint } from '../endpoints/save-endpoint.ts';
import { stopBacklog } from '../owed/follow-wakes.ts';
import { recordWakes } from '../owed/wakes.ts';
import { lockForChange } from '../workspaces/versioned-change.ts';
import { advance } from './advance.ts';
import { rangeOf } from './range.ts';

interface RecoveryRef {
  id: string;
  workspaceKey: number;
}

/** Gives the workspace's latest sequence, or nothing if the endpoint was enabled already. */
async function enable(tx: Transaction, { id, workspaceKey }: EndpointRef): Promise<number | undefined> {
  const sequence = await lockForChange(tx, workspaceKey);
  if (endpointState(await requireEndpoint(tx, workspaceKey, id)) === 'enabled') return undefined;
  await saveEndpoint(tx, id, { disabledReason: null, disabledAt: null });
  return sequence;
}

/** Sends every event of a time that has not arrived. Gives the recovery's id. */
export async function startRecovery(context: Context, ref: EndpointRef, request: RecoverRequest): Promise<string> {
  const { workspaceKey, id: endpointId } = ref;
  const createdAt = context.clock.now();
  const id = newId('rec', createdAt);
  const tellQueue = await withHistoryLock(context.db, workspaceKey, async (tx) => {
    const enabledAt = request.enable ? await enable(tx, ref) : undefined;
    const endpoint = await requireEnabledEndpoint(tx, workspaceKey, endpointId);
    const { after, last, effectiveSince } = await rangeOf(tx, endpoint, request);
    const { since, until, events, rate_per_second: ratePerSecond } = request;
    const start = enabledAt ? 0 : after;
    const asked = { id, endpointId, since, until, effectiveSince, events: events ?? [], ratePerSecond, createdAt };
    const range = { afterSequence: after, lastSequence: last, backlogSequence: enabledAt ?? 0 };
    const data = { ...asked, ...range, cursorSequence: start, furthestSequence: start };
    await tx.models((m) => m.recovery.create({ data }));
    // The first step, so that a small recovery is done when it is answered.
    const first = await advance(context, tx, id);
    if (enabledAt === undefined) return first?.tellQueue;
    // Last, by the order of locks.
    await resetHealth(tx, ref);
    return together(first?.tellQueue, await recordWakes(tx, [{ workspaceKey, endpointId }]));
  });
  if (tellQueue) await context.tryQueue(tellQueue);
  return id;
}

const markStopped = statement<{ id: string; endpointId: string; now: Date }>(
  `UPDATE recoveries SET cancelled_at = coalesce(cancelled_at, $now), completed_at = coalesce(completed_at, $now)
   WHERE id = $id AND endpoint_id = $endpointId RETURNING 1`,
);

/** From here on, what it has let go and not sent may not go, and is soon missing again. */
export async function stopRecovery(context: Context, endpoint: EndpointRef, id: string): Promise<void> {
  const { workspaceKey, id: endpointId } = endpoint;
  await requireEndpoint(context.db, workspaceKey, endpointId);
  const tellQueue = await withHistoryLock(context.db, workspaceKey, async (tx) => {
    if ((await markStopped(tx, { id, endpointId, now: context.clock.now() })).length === 0)
      throw notFound('recovery', id);
    return stopBacklog(context, tx, endpoint);
  });
  await context.tryQueue(tellQueue);
}

function runRecovery(context: Context, { id, workspaceKey }: RecoveryRef): Steps {
  return inBatches(context, workspaceKey, (tx) => advance(context, tx, id));
}

// One whose endpoint is paused or disabled waits until that is enabled again.
const listRunnable = statement<object, RecoveryRef>(
  `SELECT r.id, e.workspace_key FROM recoveries r JOIN endpoints e ON e.id = r.endpoint_id
   WHERE r.completed_at IS NULL AND e.disabled_reason IS NULL`,
);

export function runRecoveries(context: Context): Steps {
  return takeTurns(
    () => listRunnable(context.db, {}),
    (recovery) => runRecovery(context, recovery),
  );
}

/** A worker's steps. Each recovery takes one at a time, on its workspace's share of the connections. */
export class RecoverySteps {
  readonly #wanted = new Set<string>();
  readonly #running = new Map<string, Promise<void>>();
  readonly #warn: (error: unknown) => void;
  #closed = false;

  constructor(private readonly context: Context) {
    this.#warn = throttledWarning(context.logger, 'a recovery could not go on; the janitor will make up for it');
  }

  takeSoon(db: Database, recovery: RecoveryRef): void {
    this.#wanted.add(recovery.id);
    if (!this.#running.has(recovery.id)) this.#running.set(recovery.id, this.#run(db, recovery).catch(this.#warn));
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all(this.#running.values());
  }

  async #run(db: Database, recovery: RecoveryRef): Promise<void> {
    try {
      // Lets the other attempts of a recorded group ask too.
      await new Promise(setImmediate);
      while (!this.#closed && this.#wanted.delete(recovery.id))
        for await (const _ of runRecovery({ ...this.context, db }, recovery)) if (this.#closed) break;
    } finally {
      this.#running.delete(recovery.id);
    }
  }
}
