// The lists behind an export. One page may span many workspaces, so thousands of small ones cost no more than a large one.
//
// A list has a part for each workspace, or for each endpoint, whose rows come oldest first. Each part starts with a
// candidate that is no row, so that a page also ends among parts that are empty.
import { ApiError, matchesWorkspace } from '@hookline/contract';
import {
  allowsWorkspaceId,
  findDeliveryRef,
  findWorkspace,
  lastSequenceBefore,
  pagedList,
  PAYLOAD_BYTES,
  policyInterval,
  readFeedMarks,
  statement,
  walkIndex,
  withPayload,
  WORKSPACE_IS_LIVE,
  type BasePolicies,
  type FoundEvent,
  type Limited,
  type PageRequest,
  type RowPage,
  type Statement,
} from '@hookline/db';
import { addSeconds, idFloor } from '@hookline/runtime';
import type { Context } from '../context.ts';
import { loadDeliveries, type DeliveryRow } from './deliveries.ts';

export interface ExportRequest extends PageRequest, Limited {
  /** Missing for all workspaces. */
  workspaceKey: number | undefined;
  since?: Date;
  until?: Date;
}

/** Each starts with the time of the first page, and a workspace's key. */
export const EXPORT_POSITIONS = {
  events: /^\d{1,14} \d{10} \d{15}$/,
  deliveries: /^\d{1,14} \d{10} \w+ [\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}( \w+)?$/,
};

const LAST_KEY = 2 ** 31 - 1;
const NO_DELIVERY = '00000000-0000-0000-0000-000000000000';
/** An export ends, however fast rows are added. This allows for a host whose clock is ahead. */
const CLOCK_MARGIN_SECONDS = 60;

const IS_EXPORTED = `${WORKSPACE_IS_LIVE} AND ${allowsWorkspaceId('w.id')}`;

interface Walk extends Limited {
  startedAt: Date;
  /** The workspaces that are left. */
  key: number;
  lastKey: number;
  since: Date;
  until: Date;
  window: number;
  limit: number;
}

/** Also gives the rest of the position. */
function walkOf(request: ExportRequest, now: Date): [Walk, string[]] {
  const { workspaceKey, workspaces, since = new Date(0), until, after, limit } = request;
  const [start = now.getTime(), reached = 0, ...rest] = after?.split(' ') ?? [];
  const startedAt = new Date(Number(start));
  const end = addSeconds(startedAt, CLOCK_MARGIN_SECONDS);
  const keys = { key: workspaceKey ?? Math.min(Number(reached), LAST_KEY), lastKey: workspaceKey ?? LAST_KEY };
  return [
    { ...keys, workspaces, startedAt, since, until: until && until < end ? until : end, window: limit + 2, limit },
    rest,
  ];
}

function overtaken(): ApiError {
  return new ApiError(
    'CURSOR_EXPIRED',
    'The purge has overtaken this export, so rows may be missing. Start again, and export sooner or keep history longer.',
  );
}

type ExpiryCheck = Statement<Walk & { policies: BasePolicies; now: Date }, unknown>;

/** Finds a workspace that had all of the time asked for when the export began, and whose purge has got there since. */
const expiryCheck = (retention: Parameters<typeof policyInterval>[0], isPurged: string): ExpiryCheck =>
  statement(
    `SELECT FROM workspaces w WHERE key BETWEEN $key AND $lastKey AND ${IS_EXPORTED}
       AND CASE WHEN $since::timestamptz + ${policyInterval(retention)} BETWEEN $startedAt::timestamptz + interval '1 ms' AND $now
                THEN ${isPurged} END LIMIT 1`,
  );

/** After the page has been loaded, since a purge may have run beside that. */
async function checkNotExpired(context: Context, check: ExpiryCheck, walk: Walk, next?: string): Promise<void> {
  const { db, clock, policies } = context;
  const lastKey = next === undefined ? walk.lastKey : parseInt(next);
  if ((await check(db, { ...walk, lastKey, policies, now: clock.now() })).length > 0) throw overtaken();
}

/** The join is a loop over `parts`, which keeps their order and stops at the limit. A sort would read every part. */
const inParts = (parts: string, rows: string, columns: string): string =>
  `SELECT ${columns} FROM (${parts} LIMIT $window::int) part, LATERAL (${rows}) each LIMIT $window::int`;

const PURGED = 'coalesce((SELECT purged_sequence FROM purge_positions WHERE workspace_key = w.key), 0)';

// Above the purged ones, sequences have no gaps.
const listEvents = pagedList<Walk & { sequence: number }>(
  'ASC',
  inParts(
    `SELECT key, ${lastSequenceBefore('w.key', '$until')} AS last,
            greatest(${PURGED}, ${lastSequenceBefore('w.key', '$since')}, CASE WHEN key = $key THEN $sequence::bigint END) AS after
     FROM workspaces w WHERE key BETWEEN $key AND $lastKey AND ${IS_EXPORTED} ORDER BY key`,
    `SELECT NULL AS id, 0 AS sequence, 0 AS bytes UNION ALL
     (SELECT id, sequence, 512 + ${PAYLOAD_BYTES} FROM events WHERE ${walkIndex({
       within: { workspace_key: 'part.key' },
       from: { sequence: 'part.after' },
       direction: 'ASC',
       rows: 'least($window::int, greatest(part.last - part.after, 0))',
     })})`,
    `id, (lpad(key::text, 10, '0') || ' ' || lpad(sequence::text, 15, '0')) COLLATE "C" AS position, bytes, id IS NOT NULL AS matches`,
  ),
);

const loadEvents = statement<{ ids: string[] }, FoundEvent>(
  `SELECT id, type, sequence, resource_id, ordering_key, idempotency_key, delivery_count, created_at, data, inflated_bytes, data_before,
          (SELECT id FROM workspaces WHERE key = workspace_key) AS workspace_id
   FROM events WHERE id = ANY($ids) ORDER BY workspace_key, sequence`,
);

const eventsExpired = expiryCheck('event_retention_seconds', `${PURGED} > ${lastSequenceBefore('w.key', '$since')}`);

/** The events that the feeds have. */
export async function exportEvents(context: Context, request: ExportRequest): Promise<RowPage<FoundEvent>> {
  const { db, clock } = context;
  const [walk, [reached = 0]] = walkOf(request, clock.now());
  const sequence = Number(reached);
  const { rows, next } = await listEvents(db, { ...walk, sequence }, (ids) => loadEvents(db, { ids }));
  if (sequence > 0 && (await readFeedMarks(db, walk.key)).purgedSequence > sequence) {
    // A cursor can be written by hand, with any workspace's key.
    if (matchesWorkspace(walk.workspaces, (await findWorkspace(db, { key: walk.key }))?.id ?? '')) throw overtaken();
  }
  if (request.since && (sequence === 0 || walk.key < walk.lastKey))
    await checkNotExpired(context, eventsExpired, { ...walk, key: walk.key + Math.sign(sequence) }, next);
  return {
    rows: rows.filter((row) => row.workspaceId !== null).map(withPayload),
    next: next && `${walk.startedAt.getTime()} ${next}`,
  };
}

interface DeliveryWalk extends Walk {
  endpointId: string;
  /** Packed. */
  after: string;
  floor: string;
  before: string;
}

const STEP_ROWS = 16;

const pendingAfter = (id: string): string => `SELECT id, attempt_count FROM owed WHERE origin IS NOT NULL
  AND ${walkIndex({ from: { endpoint_id: 'part.endpoint_id', id }, direction: 'ASC', rows: STEP_ROWS })}`;

const endedAfter = (id: string, status: string, rows: number | string, columns = 'id, attempt_count'): string =>
  `SELECT ${columns} FROM ended_deliveries WHERE ${walkIndex({
    within: { endpoint_key: 'part.key' },
    from: { status: `'${status}'::delivery_status`, id },
    direction: 'ASC',
    rows,
  })}`;

/** A few rows at a time. One long walk cannot be told where to end, and would read on past `until` at every endpoint. */
function stepping(rowsAfter: (id: string) => string): string {
  const step = (id: string): string =>
    `SELECT *, row_number() OVER (ORDER BY id) = ${STEP_ROWS} AS goes_on FROM (${rowsAfter(id)}) few`;
  return `(
    WITH RECURSIVE seen AS (
      ${step('part.after')} UNION ALL
      SELECT later.* FROM seen, LATERAL (${step('seen.id')}) later WHERE seen.goes_on AND seen.id < $before::uuid
    ) SELECT id, 1024 * (1 + attempt_count) FROM seen WHERE id < $before::uuid LIMIT $window::int
  )`;
}

// One statement reads both tables, so a delivery that ends meanwhile is seen exactly once.
const listDeliveries = pagedList<DeliveryWalk>(
  'ASC',
  inParts(
    `SELECT key, workspace_key, id AS endpoint_id,
            greatest($floor::uuid, CASE WHEN id = $endpointId THEN $after::text::uuid END) AS after
     FROM endpoints WHERE (workspace_key, id) >= ($key::int, $endpointId::text) AND workspace_key BETWEEN $key AND $lastKey
       AND (SELECT ${IS_EXPORTED} FROM workspaces w WHERE w.key = workspace_key) ORDER BY workspace_key, id`,
    `SELECT '${NO_DELIVERY}'::uuid AS id, 0 AS bytes UNION ALL ${stepping(pendingAfter)}
     UNION ALL ${stepping((id) => endedAfter(id, 'delivered', STEP_ROWS))}
     UNION ALL ${stepping((id) => endedAfter(id, 'failed', STEP_ROWS))}
     ORDER BY id LIMIT $window::int`,
    `id, concat_ws(' ', lpad(workspace_key::text, 10, '0'), endpoint_id, id) COLLATE "C" AS position, bytes, bytes > 0 AS matches`,
  ),
);

const listOwners = statement<{ ids: string[] }, { id: string; workspaceId: string | null }>(
  `SELECT id, (SELECT id FROM workspaces WHERE key = workspace_key) AS workspace_id FROM endpoints WHERE id = ANY($ids)`,
);

export type ExportedDelivery = DeliveryRow & { workspaceId: string };

async function loadWithOwners({ db, clock }: Context, ids: string[]): Promise<ExportedDelivery[]> {
  const rows = new Map((await loadDeliveries(db, ids, clock.now())).map((row) => [row.id, row]));
  const endpoints = await listOwners(db, { ids: [...new Set(Array.from(rows.values(), (row) => row.endpointId))] });
  const owners = new Map(endpoints.map(({ id, workspaceId }) => [id, workspaceId]));
  return ids.flatMap((id) => {
    const row = rows.get(id);
    const workspaceId = row && owners.get(row.endpointId);
    return workspaceId ? Object.assign(row, { workspaceId }) : [];
  });
}

// The log keeps no mark of its purge. So a position names the next page's row that the purge would take first.
const ahead = (status: string): string =>
  endedAfter('$after::text::uuid', status, '$limit::int', 'id, completed_at, ctid AS place');
const findFirstToGo = statement<DeliveryWalk, { id: string }>(
  `SELECT d.id FROM endpoints part, LATERAL ((${ahead('delivered')}) UNION ALL (${ahead('failed')})) d
   WHERE part.id = $endpointId AND d.id < $before::uuid ORDER BY completed_at, place LIMIT 1`,
);

const deliveriesExpired = expiryCheck(
  'delivery_retention_seconds',
  'coalesce((SELECT min(completed_at) FROM ended_deliveries WHERE workspace_key = w.key) >= $since, true)',
);

/** Pending ones too, and those of deleted endpoints. */
export async function exportDeliveries(context: Context, request: ExportRequest): Promise<RowPage<ExportedDelivery>> {
  const { db, clock } = context;
  const [range, [endpointId = '', after = NO_DELIVERY, firstToGo]] = walkOf(request, clock.now());
  const walk = { ...range, endpointId, after, floor: idFloor('dlv', range.since), before: idFloor('dlv', range.until) };
  const { rows, next } = await listDeliveries(db, walk, (ids) => loadWithOwners(context, ids));
  const [, nextEndpointId = '', last = NO_DELIVERY] = next?.split(' ') ?? [];
  const [mark] =
    last === NO_DELIVERY ? [] : await findFirstToGo(db, { ...walk, endpointId: nextEndpointId, after: last });
  if (firstToGo && !(await findDeliveryRef(db, firstToGo))) throw overtaken();
  if (request.since) await checkNotExpired(context, deliveriesExpired, walk, next);
  return { rows, next: next && `${walk.startedAt.getTime()} ${next}${mark ? ` ${mark.id}` : ''}` };
}
