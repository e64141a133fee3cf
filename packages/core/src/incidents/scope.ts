// What a freeze, a cancellation or an erasure concerns, and how much that is.
import { notFound } from '@hookline/contract';
import {
  BEFORE_EVERY_ID,
  findOwnedEndpoints,
  lastSequenceBefore,
  statement,
  typeMatches,
  type Sql,
} from '@hookline/db';
import { isOwedAnything, owedBySequence, type OwedState } from '../owed/states.ts';
import { requireWorkspace } from '../workspaces/find-workspace.ts';
import { AWAITS_WITHDRAWAL } from './coverage.ts';

const MOST_COUNTED = 1_000_000;
const BATCH = 25_000;

export interface Conditions {
  workspace_id?: string;
  endpoint_id?: string;
  events?: string[];
  since?: Date;
  until?: Date;
}

/** Which events, and at which endpoints. Null is no condition. */
export interface Scope {
  workspaceKey: number | null;
  endpointId: string | null;
  events: string[];
  since: Date | null;
  until: Date | null;
}

/** A mistyped id is refused, or the operator would believe that something has been stopped. */
export async function findScope(sql: Sql, conditions: Conditions): Promise<Scope> {
  const { workspace_id: workspaceId, endpoint_id: endpointId, events = ['*'], since = null, until = null } = conditions;
  const workspaceKey = workspaceId === undefined ? null : (await requireWorkspace(sql, workspaceId)).key;
  if (endpointId === undefined) return { workspaceKey, endpointId: null, events, since, until };
  const [endpoint] = await findOwnedEndpoints(sql, [endpointId]);
  if (!endpoint || endpoint.workspaceKey !== (workspaceKey ?? endpoint.workspaceKey))
    throw notFound('endpoint', endpointId);
  return { workspaceKey: endpoint.workspaceKey, endpointId, events, since, until };
}

/** A query for the sequences that a workspace has published from `$since` until `$until`. Its key is given as SQL. */
export function sequencesWithin(workspaceKey: string): string {
  const before = (time: string): string => lastSequenceBefore('c.workspace_key', time);
  return `SELECT CASE WHEN $since::timestamptz IS NULL THEN 0 ELSE ${before('$since')} END AS after_sequence,
                 CASE WHEN $until::timestamptz IS NULL THEN c.sequence ELSE ${before('$until')} END AS last_sequence
          FROM workspace_counters c WHERE c.workspace_key = ${workspaceKey} OFFSET 0`;
}

/** The last row of `owed` that a walk over a scope has looked at. */
export interface ScopeCursor {
  cursorEndpointId: string;
  cursorSequence: number;
}

/**
 * A query for the scope's next rows in `$states`, endpoint by endpoint, each with whether it `matches` the types and
 * the `condition` on the row `o`. `sequences` is a query for the range of the endpoint `e`. `OFFSET 0` keeps the
 * endpoints in order, so that Postgres can stop at the limit.
 */
export function nextInScope(sequences: string, rows: number, condition: string = 'true'): string {
  const after = 'greatest(e.after_sequence, CASE WHEN e.id = $cursorEndpointId THEN $cursorSequence::bigint END)';
  return `
    SELECT e.id AS endpoint_id, o.id, o.event_id, o.event_sequence,
           ${typeMatches('$events::text[]', 'o.event_type')} AND ${condition} AS matches
    FROM (
      SELECT e.id, sequences.* FROM endpoints e, LATERAL (${sequences}) sequences
      WHERE ($workspaceKey::int IS NULL OR e.workspace_key = $workspaceKey) AND ($endpointId::text IS NULL OR e.id = $endpointId)
        AND e.id >= $cursorEndpointId AND e.disabled_reason IS DISTINCT FROM 'deleted' AND ${isOwedAnything('e.id')}
      ORDER BY e.id OFFSET 0
    ) e, LATERAL (${owedBySequence('e.id', '$states', after, 'e.last_sequence', String(rows))}) o
    ORDER BY e.id, o.event_sequence LIMIT ${rows}`;
}

// What an earlier withdrawal covers is owed no longer, even if its batches have yet to come to the row.
const countNext = statement<
  Scope & ScopeCursor & { states: OwedState[] },
  { count: number; oldestAt: Date | null; next: ScopeCursor | null }
>(
  `WITH page AS MATERIALIZED (${nextInScope(sequencesWithin('e.workspace_key'), BATCH, `NOT ${AWAITS_WITHDRAWAL}`)})
   SELECT count(*), (SELECT created_at FROM events WHERE id = (SELECT min(event_id) FROM page WHERE matches)) AS oldest_at, (
     SELECT json_build_object('cursorEndpointId', endpoint_id, 'cursorSequence', event_sequence) FROM page OFFSET ${BATCH - 1}
   ) AS next FROM page WHERE matches`,
);

export interface ScopeCount {
  count: number;
  /** When the oldest of those events was published. */
  oldestAt: Date | null;
  capped: boolean;
}

/** An event counts once for each endpoint at which it is in that state. */
export async function countInScope(sql: Sql, scope: Scope, state: OwedState): Promise<ScopeCount> {
  const total: ScopeCount = { count: 0, oldestAt: null, capped: false };
  let cursor: ScopeCursor | null = { cursorEndpointId: BEFORE_EVERY_ID, cursorSequence: 0 };
  for (let seen = 0; cursor && seen <= MOST_COUNTED; seen += BATCH) {
    const batches = await countNext(sql, { ...scope, ...(cursor as ScopeCursor), states: [state] });
    for (const { count, oldestAt, next } of batches) {
      total.count += count;
      if (oldestAt && (!total.oldestAt || oldestAt < total.oldestAt)) total.oldestAt = oldestAt;
      cursor = next;
    }
  }
  return { ...total, capped: cursor !== null };
}
