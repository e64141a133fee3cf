import { ApiError } from '@hookline/contract';
import {
  DEFAULT_ORDERING_KEY,
  endpointState,
  type EventInsert,
  type KeyedEvent,
  type PublishGroup,
} from '@hookline/db';
import { newId } from '@hookline/runtime';
import type { FanOut } from './fan-out.ts';
import { idempotencyConflict, isRepeatOf, scopedKey } from './idempotency.ts';
import { sizeOf, type Draft, type Submission } from './submission.ts';

export interface Planned {
  event: EventInsert | KeyedEvent;
  repeat: boolean;
}

export interface Plan {
  group: PublishGroup;
  /** For each submission, its events or its refusal. Nothing for one that has to go in a later group. */
  results: (Planned[] | ApiError | undefined)[];
}

type Seen = Map<string, EventInsert | KeyedEvent>;

function findRefusal(submission: Submission, seen: Seen): ApiError | undefined {
  const own = new Map<string, Draft>();
  for (const draft of submission.drafts) {
    if (!submission.fanOutOf(draft))
      return new ApiError(
        'NOT_FOUND',
        `${draft.field}workspace_id: the workspace has been deleted.`,
        `${draft.field}workspace_id`,
      );
    const first = draft.idempotencyKey === null ? undefined : (seen.get(scopedKey(draft)) ?? own.get(scopedKey(draft)));
    if (!first) {
      if (draft.refusal) return draft.refusal;
      if (draft.idempotencyKey !== null) own.set(scopedKey(draft), draft);
    } else if (!isRepeatOf(draft, first)) {
      return idempotencyConflict(draft.field);
    }
  }
  return undefined;
}

/** Works out the rows for a group of submissions. Each is all or nothing, and a refused one leaves no trace. */
export function planGroup(submissions: Submission[], known: KeyedEvent[], now: Date): Plan {
  const seen: Seen = new Map(known.map((event) => [scopedKey(event), event]));
  const workspaces = new Map<number, PublishGroup['workspaces'][number]>();
  const group: PublishGroup = { workspaces: [], events: [], owed: [], now };

  function plan(draft: Draft, submission: Submission): Planned {
    const { snapshot, endpoints } = submission.fanOutOf(draft) as FanOut;
    const first = draft.idempotencyKey === null ? undefined : seen.get(scopedKey(draft));
    if (first) return { event: first, repeat: true };
    const { key, id, version } = snapshot;
    const workspace = workspaces.get(key) ?? { workspaceKey: key, planned: version, count: 0, tied: false };
    workspaces.set(key, workspace);
    const position = ++workspace.count;
    const event = { id: newId('evt', now), position, deliveryCount: 0, ...draft, ...submission.payloadOf(draft) };
    group.events.push(event);
    if (event.idempotencyKey !== null) seen.set(scopedKey(event), event);
    for (const endpoint of endpoints) {
      const isEnabled = endpointState(endpoint) === 'enabled';
      if (isEnabled) event.deliveryCount++;
      group.owed.push({
        id: isEnabled ? newId('dlv', now) : null,
        workspaceKey: key,
        workspaceId: id,
        position,
        endpointId: endpoint.id,
        eventId: event.id,
        eventType: event.type,
        dataBytes: sizeOf(draft),
        orderingKey: isEnabled && endpoint.ordered ? (event.orderingKey ?? DEFAULT_ORDERING_KEY) : null,
      });
    }
    return { event, repeat: false };
  }

  const results = submissions.map((submission) => {
    const { drafts, workspaceKeys } = submission;
    // The statement checks one version for each workspace, so all its events must have been matched by that one.
    if (workspaceKeys.some((key) => workspaces.has(key) && workspaces.get(key)?.planned !== submission.versionOf(key)))
      return undefined;
    return findRefusal(submission, seen) ?? drafts.map((draft) => plan(draft, submission));
  });
  // Only now are all the group's workspaces known, and a batch is deferred if any of its own is left out.
  for (const { workspaceKeys } of submissions.filter((submission) => submission.workspaceKeys.length > 1))
    for (const workspace of workspaceKeys.map((key) => workspaces.get(key))) if (workspace) workspace.tied = true;
  group.workspaces = [...workspaces.values()];
  return { group, results };
}
