// The statement that stores events, deliveries or attempts also appends their number to `usage_entries`, so usage is
// exact whatever crashes. The janitor moves those entries into `usage_days`, and a read adds up both tables.
import type { Sql } from '../database.ts';
import type { PageRequest, RowPage } from '../paging.ts';
import { statement } from '../statement.ts';
import { allowsWorkspaceId, type Limited } from '../workspace-patterns.ts';

export interface UsageRow {
  workspaceId: string;
  day: string;
  events: number;
  deliveries: number;
  attempts: number;
}

export const USAGE_SUMS =
  'sum(events)::bigint AS events, sum(deliveries)::bigint AS deliveries, sum(attempts)::bigint AS attempts';

/** A place in the list of usage. */
export const USAGE_POSITION = /^\d{1,6} [\w.:-]+$/;

const DAY_MS = 86_400_000;

type UsageFilter = Limited & { workspaceId?: string; since?: Date; until?: Date };
type UsagePage = PageRequest & UsageFilter;
type UsageSums = Omit<UsageRow, 'workspaceId' | 'day'>;

const WANTED = `($workspaceId::text IS NULL OR workspace_id = $workspaceId) AND ${allowsWorkspaceId('workspace_id')}
  AND ($since::timestamptz IS NULL OR day >= $since::timestamptz::date)
  AND ($until::timestamptz IS NULL OR day <= ($until::timestamptz - interval '1 millisecond')::date)`;

const AFTER = `(day, workspace_id) > ('epoch'::date + $afterDay::int, $afterWorkspace)`;

const list = statement<UsagePage & { afterDay: number; afterWorkspace: string }, UsageRow>(
  `SELECT to_char(u.day, 'YYYY-MM-DD') AS day, workspace_id, ${USAGE_SUMS} FROM (
     (SELECT * FROM usage_days WHERE ${WANTED} AND ${AFTER} ORDER BY day, workspace_id LIMIT $limit)
     UNION ALL
     SELECT * FROM usage_entries WHERE ${WANTED} AND ${AFTER}
   ) u GROUP BY u.day, workspace_id ORDER BY u.day, workspace_id LIMIT $limit`,
);

/** By day and then by workspace, for the whole days that the range touches. */
export async function pageOfUsage(sql: Sql, { after, limit, ...filter }: UsagePage): Promise<RowPage<UsageRow>> {
  const [afterDay = '0', afterWorkspace = ''] = after?.split(' ') ?? [];
  const rows = await list(sql, { ...filter, afterDay: Number(afterDay), afterWorkspace, limit: limit + 1 });
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return { rows: rows.slice(0, limit), next: last && `${Date.parse(last.day) / DAY_MS} ${last.workspaceId}` };
}

const sum = statement<UsageFilter, UsageSums>(
  `SELECT ${USAGE_SUMS} FROM (
     SELECT * FROM usage_days WHERE ${WANTED} UNION ALL SELECT * FROM usage_entries WHERE ${WANTED}
   ) u HAVING count(*) > 0`,
);

/** Of all pages together. */
export async function sumUsage(sql: Sql, filter: UsageFilter): Promise<UsageSums> {
  return (await sum.first(sql, filter)) ?? { events: 0, deliveries: 0, attempts: 0 };
}
