import { RawJson } from '@hookline/contract';
import { withCancelled } from '@hookline/core/incidents';
import { EXPORT_POSITIONS, exportDeliveries, exportEvents, type ExportRequest } from '@hookline/core/log';
import { entriesOf, type EventRow } from '@hookline/db/reads';
import { workspaceHeader } from '../auth/caller.ts';
import type { Api, Call, Handlers } from '../handler.ts';
import { readPage } from '../http/paging.ts';
import { presentDelivery } from './deliveries.ts';
import { presentExpanded, seenAt } from './events.ts';

type Names = 'exportEvents' | 'exportDeliveries';

function presentEntries({ dataBefore }: EventRow): { data_before?: Record<string, RawJson> } {
  if (dataBefore === null) return {};
  const entries = [...entriesOf(dataBefore)].map(([date, data]) => [date, new RawJson(data.toString())] as const);
  return { data_before: Object.fromEntries(entries) };
}

export function exportHandlers({ auth }: Api): Handlers<Names> {
  async function rangeOf({
    workspace,
    workspaces,
    caller,
    request,
    query,
  }: Call<Names>): Promise<Omit<ExportRequest, 'limit'>> {
    const named =
      workspace ?? (workspaceHeader(request) === undefined ? null : await auth.workspaceOf(caller, request));
    return { workspaceKey: named?.key, workspaces, since: query.since, until: query.until };
  }

  return {
    async exportEvents(call) {
      const range = await rangeOf(call);
      const { caller, request } = call;
      // An operator's export is an archive of all that was published. A customer reads by its version, as in the feed.
      const customer = caller.kind === 'admin' ? undefined : await auth.workspaceOf(caller, request);
      return readPage(call.query, {
        list: `export-events${range.workspaceKey ?? ''}`,
        position: EXPORT_POSITIONS.events,
        async fetch(page) {
          const { rows, next } = await exportEvents(call.context, { ...range, ...page });
          const shown = customer ? rows.map((row) => seenAt(row, customer.payloadVersion)) : rows;
          return { rows: await withCancelled(call.context.db, shown), next };
        },
        present: (row) => ({
          workspace_id: row.workspaceId,
          ...presentExpanded(row, { expand: 'keys' }),
          ...presentEntries(row),
        }),
      });
    },

    async exportDeliveries(call) {
      const range = await rangeOf(call);
      return readPage(call.query, {
        list: `export-deliveries${range.workspaceKey ?? ''}`,
        position: EXPORT_POSITIONS.deliveries,
        fetch: (page) => exportDeliveries(call.context, { ...range, ...page }),
        present: (row) => ({ workspace_id: row.workspaceId, ...presentDelivery(row) }),
      });
    },
  };
}
