import { rowsOf, statement, WORKSPACE_IS_LIVE, type EndpointSettings, type Sql } from '@hookline/db';
import { LRUCache } from 'lru-cache';
import { Filters } from '../workspaces/filters.ts';

export type Subscriber = Pick<
  EndpointSettings,
  'id' | 'events' | 'filter' | 'ordered' | 'disabledReason' | 'payloadVersion'
> & {
  /** The transaction that wrote its row. */
  xmin: number;
};

/** What publishing has to know of a workspace's endpoints, at one version. */
export interface Snapshot {
  key: number;
  id: string;
  version: number;
  payloadVersion: string;
  endpoints: Map<string, Subscriber>;
  /** Starts empty. A filter is added when it is first needed. */
  filters: Filters;
  /** The oldest transaction that had not ended when it was read, and which run of Postgres counted that. */
  horizon: number;
  serverStart: string;
  /** Of its endpoints. */
  xminSum: number;
  /** An estimate of what its endpoints take in memory. */
  bytes: number;
}

type Row = Omit<Snapshot, 'endpoints' | 'filters' | 'bytes'> & { changed: Subscriber[] };

const MAX_BYTES = 64 * 1024 * 1024;
/** What a workspace, an endpoint and a text each take in memory, beside their characters. */
const BYTES = { workspace: 1024, endpoint: 192, text: 24 };
const COMPILED_BYTES_PER_CHARACTER = 64;

// It is one statement, so each version belongs to the endpoints that come with it. As JSON they are read ten times as fast.
//
// A change costs what was changed: a row that was written before the earlier snapshot's horizon is in that snapshot
// already. Another server, or this one after a restore, may use the same numbers again, and so do rows once the numbers
// have wrapped around. In those cases all rows are read. A crash can set the numbers back too, and leaves the server's
// start as it was. So the sum of all rows' numbers tells whether a change was overlooked.
const load = statement<{ earlier: Partial<Snapshot>[] }, Row>(
  `SELECT w.key, w.id, w.payload_version, server.*, e.*,
          (SELECT settings_version FROM workspace_counters c WHERE c.workspace_key = w.key) AS version
   FROM (SELECT pg_snapshot_xmin(pg_current_snapshot())::text::bigint AS horizon,
                pg_postmaster_start_time()::text AS server_start) server,
     ${rowsOf('earlier', { key: 'int', horizon: 'bigint', serverStart: 'text' })},
     LATERAL (SELECT * FROM workspaces w WHERE w.key = earlier.key AND ${WORKSPACE_IS_LIVE} LIMIT 1) w,
     LATERAL (
       SELECT coalesce(sum(written_by) FILTER (WHERE is_live), 0)::bigint AS xmin_sum, coalesce(json_agg(json_build_object(
                'id', id, 'events', events, 'filter', filter, 'ordered', ordered, 'disabledReason', disabled_reason,
                'payloadVersion', payload_version, 'xmin', written_by
              ) ORDER BY id) FILTER (WHERE coalesce(age <= since, is_live)), '[]') AS changed
       FROM (
         SELECT *, xmin::text::bigint AS written_by, age(xmin), disabled_reason IS DISTINCT FROM 'deleted' AS is_live,
                CASE WHEN earlier.server_start = server.server_start AND server.horizon - earlier.horizon < 1e9
                  THEN age(earlier.horizon::text::xid8::xid) END AS since
         FROM endpoints WHERE workspace_key = w.key
       ) e
     ) e`,
  'prepared',
);

function bytesOf(endpoint: Subscriber | undefined): number {
  if (!endpoint) return 0;
  let bytes = BYTES.endpoint + (endpoint.filter?.length ?? 0) * COMPILED_BYTES_PER_CHARACTER;
  for (const type of endpoint.events) bytes += BYTES.text + type.length;
  return bytes;
}

/** Gives nothing if the changes are not all, as when a deleted endpoint's row has been removed since the earlier one. */
function withChanges(earlier: Snapshot | undefined, { changed, ...workspace }: Row): Snapshot | undefined {
  const endpoints = new Map(earlier?.endpoints);
  let [bytes, xminSum, filters] = [earlier?.bytes ?? BYTES.workspace, earlier?.xminSum ?? 0, earlier?.filters];
  for (const row of changed) {
    const [before, after] = [endpoints.get(row.id), row.disabledReason === 'deleted' ? undefined : row];
    if (before?.filter && before.filter !== after?.filter) filters = undefined;
    bytes += bytesOf(after) - bytesOf(before);
    xminSum += (after?.xmin ?? 0) - (before?.xmin ?? 0);
    if (after) endpoints.set(row.id, after);
    else endpoints.delete(row.id);
  }
  if (xminSum !== workspace.xminSum) return undefined;
  return { ...workspace, endpoints, bytes, filters: filters ?? new Filters() };
}

/** Needs no expiry: the statement that a snapshot is used with also reads, or checks, the version. */
export class SnapshotCache {
  readonly #kept = new LRUCache<number, Snapshot>({
    maxSize: MAX_BYTES,
    // One that was never kept would be read again for every event.
    sizeCalculation: ({ bytes }) => Math.min(bytes, MAX_BYTES / 2),
  });

  /** A kept snapshot of another version does not count, even a later one: Postgres may have been restored. */
  kept(workspaceKey: number, version?: number): Snapshot | undefined {
    const snapshot = this.#kept.get(workspaceKey);
    return version === undefined || snapshot?.version === version ? snapshot : undefined;
  }

  /** Gives those that exist. All that are not kept are read in one statement. */
  async get(sql: Sql, wanted: Iterable<{ workspaceKey: number; version?: number }>): Promise<Map<number, Snapshot>> {
    const found = new Map<number, Snapshot>();
    const missing = new Set<number>();
    for (const { workspaceKey, version } of wanted) {
      const snapshot = this.kept(workspaceKey, version);
      if (snapshot) found.set(workspaceKey, snapshot);
      else missing.add(workspaceKey);
    }
    const stale = new Map([...missing].map((key) => [key, this.#kept.get(key)]));
    for (const key of missing) found.delete(key);
    while (stale.size > 0) {
      const rows = await load(sql, { earlier: Array.from(stale, ([key, snapshot]) => snapshot ?? { key }) });
      const rowOf = new Map(rows.map((row) => [row.key, row]));
      for (const [key, earlier] of stale) {
        const row = rowOf.get(key);
        const snapshot = row && withChanges(earlier, row);
        // For a workspace that is gone, this drops what was kept.
        this.#kept.set(key, snapshot);
        if (snapshot) found.set(key, snapshot);
        if (row && !snapshot) stale.set(key, undefined);
        else stale.delete(key);
      }
    }
    return found;
  }
}
