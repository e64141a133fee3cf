import { statement, WORKSPACE_IS_LIVE, type EndpointSettings, type Sql } from '@hookline/db';
import { LRUCache } from 'lru-cache';
import { Filters } from '../workspaces/filters.ts';

export type Subscriber = Pick<EndpointSettings, 'id' | 'events' | 'filter' | 'ordered' | 'disabledReason'> & {
  /** Its own, or else its workspace's. */
  payloadVersion: string;
};

/** What publishing has to know of a workspace's endpoints, at one version. */
export interface Snapshot {
  key: number;
  id: string;
  version: number;
  endpoints: Subscriber[];
  /** Starts empty. A filter is added when it is first needed. */
  filters: Filters;
}

const MAX_BYTES = 64 * 1024 * 1024;
/** What a workspace, an endpoint and a text each take in memory, beside their characters. */
const BYTES = { workspace: 1024, endpoint: 192, text: 24 };
const COMPILED_BYTES_PER_CHARACTER = 64;

// It is one statement, so each version belongs to the endpoints that come with it. As JSON they are read ten times as fast.
const load = statement<{ keys: number[] }, Omit<Snapshot, 'filters'>>(
  `SELECT w.key, w.id, (SELECT settings_version FROM workspace_counters c WHERE c.workspace_key = w.key) AS version,
          (SELECT coalesce(json_agg(e), '[]') FROM (
             SELECT id, events, filter, ordered, disabled_reason AS "disabledReason",
                    coalesce(payload_version, w.payload_version) AS "payloadVersion" FROM endpoints
             WHERE workspace_key = w.key AND disabled_reason IS DISTINCT FROM 'deleted' ORDER BY id
           ) e) AS endpoints
   FROM workspaces w WHERE w.key = ANY($keys) AND ${WORKSPACE_IS_LIVE}`,
  'prepared',
);

/** An estimate. It is capped, since a snapshot that was never kept would be read again for every event. */
function bytesOf({ endpoints }: Snapshot): number {
  let bytes = BYTES.workspace;
  for (const { events, filter } of endpoints) {
    bytes += BYTES.endpoint + (filter?.length ?? 0) * COMPILED_BYTES_PER_CHARACTER;
    for (const type of events) bytes += BYTES.text + type.length;
  }
  return Math.min(bytes, MAX_BYTES / 2);
}

/** Needs no expiry: the statement that a snapshot is used with also reads, or checks, the version. */
export class SnapshotCache {
  readonly #kept = new LRUCache<number, Snapshot>({ maxSize: MAX_BYTES, sizeCalculation: bytesOf });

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
    if (missing.size === 0) return found;
    const rows = await load(sql, { keys: [...missing] });
    const loaded = new Map(rows.map((row) => [row.key, { ...row, filters: new Filters() }]));
    for (const key of missing) {
      found.delete(key);
      // For a workspace that is gone, this drops what was kept.
      this.#kept.set(key, loaded.get(key));
    }
    return new Map([...found, ...loaded]);
  }
}
