import type { Sql } from '../database.ts';
import { rowsOf, statement } from '../statement.ts';
import { allowsEndpointId, allowsWorkspaceKey, type Limited } from '../workspace-patterns.ts';

export interface Counts {
  delivered: number;
  failed: number;
}

type EndpointCounts = Counts & { endpointId: string };

const add = statement<{ counts: EndpointCounts[]; time: Date }>(
  `INSERT INTO attempt_counts AS stored (endpoint_id, step_seconds, start, delivered, failed)
   SELECT endpoint_id, step, date_bin(step * interval '1 second', $time::timestamptz, 'epoch'), delivered, failed
   FROM ${rowsOf('counts', { endpointId: 'text', delivered: 'int', failed: 'int' })}, unnest(ARRAY[60, 3600]) AS step
   WHERE EXISTS (SELECT FROM endpoints WHERE id = counts.endpoint_id)
   ORDER BY endpoint_id, step
   ON CONFLICT (endpoint_id, step_seconds, start)
   DO UPDATE SET delivered = stored.delivered + excluded.delivered, failed = stored.failed + excluded.failed`,
);

/** Adds to the minute and the hour that `time` lies in. */
export async function addAttemptCounts(sql: Sql, counts: EndpointCounts[], time: Date): Promise<void> {
  await add(sql, { counts, time });
}

export interface CountRange {
  /** One of the two sizes of bucket that are stored, in seconds. */
  stored: 60 | 3600;
  since: Date;
}

const SUMS_IN_RANGE = `sum(delivered) AS delivered, sum(failed) AS failed
  FROM attempt_counts WHERE step_seconds = $stored AND start >= $since`;

/** Over all endpoints, unless one is given. */
export const countsOverTime = statement<CountRange & Limited & { endpointId?: string }, Counts & { start: Date }>(
  `SELECT start, ${SUMS_IN_RANGE} AND ($endpointId::text IS NULL OR endpoint_id = $endpointId)
     AND ${allowsEndpointId('endpoint_id')} GROUP BY start`,
);

export const countsOfWorkspace = statement<CountRange & { workspaceKey: number }, EndpointCounts>(
  `SELECT endpoint_id, ${SUMS_IN_RANGE} AND endpoint_id = ANY(ARRAY(
     SELECT id FROM endpoints WHERE workspace_key = $workspaceKey AND disabled_reason IS DISTINCT FROM 'deleted'
   )) GROUP BY endpoint_id`,
);

export const countsOfWorstEndpoints = statement<CountRange & Limited & { limit: number }, EndpointCounts>(
  `SELECT sums.* FROM (SELECT endpoint_id, ${SUMS_IN_RANGE} GROUP BY endpoint_id) sums JOIN endpoints e ON e.id = endpoint_id
   WHERE failed > 0 AND e.disabled_reason IS DISTINCT FROM 'deleted' AND ${allowsWorkspaceKey('e.workspace_key')}
   ORDER BY failed DESC, endpoint_id LIMIT $limit`,
);
