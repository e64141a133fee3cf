import type { Policy } from '@hookline/contract';
import { statement, WORKSPACE_IS_LIVE, type EndpointSettings, type Sql } from '@hookline/db';
import { LRUCache } from 'lru-cache';
import type { Context } from '../context.ts';
import { Filters } from './filters.ts';
import { policyOf } from './policy.ts';

export type SnapshotEndpoint = EndpointSettings;

/** A workspace's policy and endpoints at one version. */
export interface Snapshot {
  key: number;
  id: string;
  version: number;
  policy: Policy;
  endpoints: Map<string, SnapshotEndpoint>;
  /** Starts empty. A filter is added when it is first needed, which in a worker is never. */
  filters: Filters;
}

const MAX_BYTES = 64 * 1024 * 1024;
/** What a workspace or an endpoint takes in memory beside its texts. */
const OBJECT_BYTES = 1024;
const COMPILED_BYTES_PER_CHARACTER = 64;

interface JoinedRow extends Omit<EndpointSettings, 'id'> {
  /** Null for a workspace without endpoints. */
  id: string | null;
  ownerKey: number;
  ownerId: string;
  version: number;
  preset: string;
  policy: object;
}

// It is one statement, so each version belongs to the endpoints that come with it.
const load = statement<{ keys: number[] }, JoinedRow>(
  `SELECT w.key AS owner_key, w.id AS owner_id, w.preset, w.policy,
          (SELECT settings_version FROM workspace_counters c WHERE c.workspace_key = w.key) AS version, e.*
   FROM workspaces w LEFT JOIN LATERAL (
     SELECT * FROM endpoints WHERE workspace_key = w.key AND disabled_reason IS DISTINCT FROM 'deleted' ORDER BY id
   ) e ON true
   WHERE w.key = ANY($keys) AND ${WORKSPACE_IS_LIVE} ORDER BY w.key, e.id`,
);

/** Leaves out deleted workspaces. */
async function loadSnapshots(context: Context, sql: Sql, keys: number[]): Promise<Map<number, Snapshot>> {
  const snapshots = new Map<number, Snapshot>();
  for (const { id, ownerKey: key, ownerId, version, preset, policy, ...endpoint } of await load(sql, { keys })) {
    if (!snapshots.has(key)) {
      const workspace = { key, id: ownerId, version, policy: policyOf(context, { preset, policy }) };
      snapshots.set(key, { ...workspace, endpoints: new Map(), filters: new Filters() });
    }
    if (id !== null) snapshots.get(key)?.endpoints.set(id, { id, ...endpoint });
  }
  return snapshots;
}

/** An estimate. It is capped, since a snapshot that was never kept would be read again for every event. */
function bytesOf({ endpoints }: Snapshot): number {
  let bytes = OBJECT_BYTES;
  for (const endpoint of endpoints.values()) {
    bytes +=
      OBJECT_BYTES + ((endpoint.filter?.length ?? 0) + (endpoint.template?.length ?? 0)) * COMPILED_BYTES_PER_CHARACTER;
    for (const value of Object.values(endpoint).flat())
      if (typeof value === 'string' || value instanceof Uint8Array) bytes += value.length + 24;
  }
  return Math.min(bytes, MAX_BYTES / 2);
}

/** Needs no expiry: the statement that a snapshot is used with also reads, or checks, the version. */
export class SnapshotCache {
  readonly #kept = new LRUCache<number, Snapshot>({ maxSize: MAX_BYTES, sizeCalculation: bytesOf });

  constructor(private readonly context: Context) {}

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
    const loaded = await loadSnapshots(this.context, sql, [...missing]);
    for (const key of missing) {
      found.delete(key);
      // For a workspace that is gone, this drops what was kept.
      this.#kept.set(key, loaded.get(key));
    }
    return new Map([...found, ...loaded]);
  }
}
