import type { PolicyFields, PresetName } from '@hookline/contract';
import type { Sql } from '../database.ts';
import type { Endpoint } from '../generated/client.ts';
import { WORKSPACE_IS_LIVE } from '../states.ts';

export type EndpointSettings = Omit<Endpoint, 'startSequence' | 'matchingSequence'> & {
  startSequence: number;
};

/** A workspace and its endpoints, at `version`. */
export interface SnapshotRow {
  key: number;
  id: string;
  version: number;
  preset: PresetName;
  policy: PolicyFields;
  endpoints: EndpointSettings[];
}

interface JoinedRow extends Omit<EndpointSettings, 'id'> {
  /** Null for a workspace without endpoints. */
  id: string | null;
  ownerKey: number;
  ownerId: string;
  ownerVersion: number;
  ownerPreset: PresetName;
  ownerPolicy: PolicyFields;
}

/** Leaves out deleted workspaces. It is one statement, so each version belongs to the endpoints that come with it. */
export async function loadSnapshots(sql: Sql, keys: number[]): Promise<SnapshotRow[]> {
  const rows = await sql.rows<JoinedRow>(
    `SELECT w.key AS owner_key, w.id AS owner_id, w.preset AS owner_preset, w.policy AS owner_policy,
            (SELECT settings_version FROM workspace_counters c WHERE c.workspace_key = w.key) AS owner_version, e.*
     FROM workspaces w LEFT JOIN LATERAL (
       SELECT * FROM endpoints WHERE workspace_key = w.key AND disabled_reason IS DISTINCT FROM 'deleted' ORDER BY id
     ) e ON true
     WHERE w.key = ANY($1) AND ${WORKSPACE_IS_LIVE} ORDER BY w.key, e.id`,
    [keys],
  );
  const snapshots = new Map<number, SnapshotRow>();
  for (const { id, ownerKey: key, ownerId, ownerVersion, ownerPreset, ownerPolicy, ...endpoint } of rows) {
    const workspace = { key, id: ownerId, version: ownerVersion, preset: ownerPreset, policy: ownerPolicy };
    const snapshot = snapshots.get(key) ?? { ...workspace, endpoints: [] };
    snapshots.set(key, snapshot);
    if (id !== null) snapshot.endpoints.push({ id, ...endpoint });
  }
  return [...snapshots.values()];
}
