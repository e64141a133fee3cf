// A recovery's cursor moves over its range by sequence, and picks the next events to let go. It picks only as many as
// the endpoint has room for, so the recovery goes at the receiver's own speed, and a live event finds next to nothing
// ahead of it.
//
// An event that is frozen, or behind another in its line, takes no room. It gets its delivery all the same, so that it
// keeps its place in order. When a freeze is lifted, the cursor goes back to the first event that was frozen, and those
// deliveries wait for it again.
import { matchesType } from '@hookline/contract';
import type { Recovery, RowOf, Sql } from '@hookline/db';
import type { Subscriber } from '../owed/subscriptions.ts';
import { BATCH, isAsked, isWaitingRetry, select, walkCandidates, type Candidate } from './selection.ts';

export type RunningRecovery = RowOf<Recovery>;

export type Cursor = Pick<
  RunningRecovery,
  'cursorSequence' | 'furthestSequence' | 'frozenAfter' | 'retriesFromAt' | 'retriesFromId' | 'freezeIds'
>;

export interface Picked extends Cursor {
  /** To be made pending, or let go. */
  taken: Candidate[];
  /** Those of them that can start at once. */
  ready: Candidate[];
  /** In flight for a stopped recovery. If one of them is put off after all, it must not end, since this one has passed it. */
  spared: Candidate[];
  skipped: number;
}

export const endOf = (recovery: RunningRecovery): number => Math.max(recovery.lastSequence, recovery.backlogSequence);

function takesPending(recovery: RunningRecovery, event: Candidate, now: Date): boolean {
  const { sequence, attemptCount, releasedBy, recoveryId } = event;
  if (event.state !== 'pending' || event.inFlight) return false;
  if (attemptCount === 0 && releasedBy === 'recovery' && recoveryId === recovery.id) return true;
  if (attemptCount === 0 && releasedBy === null) return sequence <= recovery.backlogSequence;
  return covers(recovery, event) && (event.stopped === true || isWaitingRetry(event, now));
}

/** An event that the recovery has tried already is not tried again when the cursor comes back. */
export function covers({ id, afterSequence, lastSequence, events }: RunningRecovery, event: Candidate): boolean {
  return (
    event.sequence > afterSequence &&
    event.sequence <= lastSequence &&
    event.recoveryId !== id &&
    isAsked(event, events)
  );
}

/** Goes back if a freeze that it has passed is not among `freezeIds` any more. */
export function afterFreezes<Recovery extends Cursor>(recovery: Recovery, freezeIds: string[]): Recovery {
  if (recovery.freezeIds.every((id) => freezeIds.includes(id))) return recovery;
  const cursorSequence = recovery.frozenAfter ?? recovery.cursorSequence;
  return { ...recovery, cursorSequence, frozenAfter: null, retriesFromAt: null, retriesFromId: null, freezeIds: [] };
}

export interface Surroundings {
  endpoint: Subscriber;
  freezes: { id: string; events: string[] }[];
  now: Date;
}

/** Moves on until it has `room` events that can start, or has looked at a batch. It changes nothing. */
export async function pick(sql: Sql, recovery: RunningRecovery, around: Surroundings, room: number): Promise<Picked> {
  const { endpoint, freezes, now } = around;
  const { afterSequence, lastSequence: last } = recovery;
  const picked: Picked = { ...recovery, taken: [], ready: [], spared: [], skipped: 0 };
  const lines = new Set<string | null>();

  function moveTo(sequence: number): void {
    picked.cursorSequence = sequence;
    picked.furthestSequence = Math.max(picked.furthestSequence, sequence);
  }

  /** False if there is no room for it. */
  function take(event: Candidate): boolean {
    const freeze = freezes.find(({ events }) => matchesType(events, event.type));
    if (freeze) {
      picked.frozenAfter ??= picked.cursorSequence;
      if (!picked.freezeIds.includes(freeze.id)) picked.freezeIds = [...picked.freezeIds, freeze.id];
      // A retry has its place already.
      if (event.attemptCount) return true;
    } else if (!event.behind && (event.line === null || !lines.has(event.line))) {
      if (picked.ready.length === room) return false;
      picked.ready.push(event);
    }
    lines.add(event.line);
    picked.taken.push(event);
    return true;
  }

  // Mostly the very next events are wanted, so the first look is a short one.
  for (let limit = room + 1, read = 0; picked.cursorSequence < endOf(recovery) && read < BATCH; limit *= 4) {
    const { cursorSequence: pendingAfter } = picked;
    const walk = { after: Math.max(pendingAfter, afterSequence), last, neverOwedLast: last, pendingAfter };
    limit = Math.min(limit, BATCH - read);
    const ahead = await walkCandidates(sql, { ...endpoint, ...walk, pendingLast: endOf(recovery), limit });
    const selection = await select(sql, endpoint, ahead, recovery.events);
    const [unsent, skipped] = [new Set(selection.unsent), new Set(selection.skipped)];
    for (const event of selection.examined) {
      const isWanted = unsent.has(event) ? covers(recovery, event) : takesPending(recovery, event, now);
      if (isWanted && !take(event)) return picked;
      if (event.inFlight && event.stopped && covers(recovery, event)) picked.spared.push(event);
      if (skipped.has(event) && event.sequence > picked.furthestSequence) picked.skipped++;
      moveTo(event.sequence);
    }
    if (selection.examined.length < ahead.length) break;
    if (ahead.length < limit) moveTo(endOf(recovery));
    read += limit;
  }
  return picked;
}
