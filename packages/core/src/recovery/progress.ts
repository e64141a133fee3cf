// What the API shows of a recovery.
import type { RecoveryDetail } from '@hookline/contract';
import {
  AFTER_EVERY_ID,
  pagedList,
  statement,
  walkIndex,
  type PageRequest,
  type Recovery,
  type RowOf,
  type RowPage,
  type Sql,
} from '@hookline/db';
import { IN_FLIGHT } from '../owed/states.ts';
import { MOST_COUNTED } from './selection.ts';

export type RecoveryRow = RowOf<Recovery> & { waiting: number };

/** It counts only so many, so that a large recovery is as quick to read as a small one. */
const countOf = (rows: string): string => `(SELECT count(*) FROM (SELECT ${rows} LIMIT ${MOST_COUNTED}) counted)`;
const PENDING = "FROM owed o WHERE recovery_id = r.id AND state = 'pending'";

const load = statement<{ endpointId: string; ids: string[] }, RecoveryRow>(
  `SELECT *, ${countOf(`${PENDING} AND released_by = 'recovery' AND NOT ${IN_FLIGHT}`)} AS waiting
   FROM recoveries r WHERE id = ANY($ids) AND endpoint_id = $endpointId ORDER BY id DESC`,
);

export function findRecovery(sql: Sql, endpointId: string, id: string): Promise<RecoveryRow | undefined> {
  return load.first(sql, { endpointId, ids: [id] });
}

const list = pagedList<{ endpointId: string; after: string }>(
  'DESC',
  `SELECT id, id AS position, 1024 AS bytes, true AS matches FROM recoveries
   WHERE ${walkIndex({ from: { endpoint_id: '$endpointId::text', id: '$after::text' }, direction: 'DESC', rows: '$window::int' })}`,
);

export function listRecoveries(sql: Sql, endpointId: string, page: PageRequest): Promise<RowPage<RecoveryRow>> {
  const { after = AFTER_EVERY_ID, limit } = page;
  return list(sql, { endpointId, after, limit }, (ids) => load(sql, { endpointId, ids }));
}

type Outcomes = Omit<RecoveryDetail['outcomes'], 'capped'>;

const count = statement<{ id: string }, Outcomes>(
  `SELECT ${countOf("FROM ended_deliveries WHERE recovery_id = r.id AND status = 'delivered'")} AS delivered,
          ${countOf(`${PENDING} AND (released_by = 'recovery' OR attempt_count = 0)`)} AS pending,
          ${countOf(`${PENDING} AND released_by IS DISTINCT FROM 'recovery' AND attempt_count > 0`)} AS retrying,
          ${countOf("FROM ended_deliveries WHERE recovery_id = r.id AND status = 'failed'")} AS failed
   FROM (SELECT $id::text AS id) r`,
);

export async function countOutcomes(sql: Sql, id: string): Promise<RecoveryDetail['outcomes']> {
  const [outcomes] = (await count(sql, { id })) as [Outcomes];
  return { ...outcomes, capped: Object.values(outcomes).includes(MOST_COUNTED) };
}
