import type { TroubledEndpoint } from '@hookline/client';
import { LIMITS } from '@hookline/contract';
import type { Command } from 'commander';
import { connect } from '../connection.ts';
import { printList, type Columns } from '../terminal/table.ts';
import { defineApiCommand, type ApiOptions } from './define.ts';

const COLUMNS: Columns<TroubledEndpoint> = {
  WORKSPACE: (each) => each.workspace_id,
  ENDPOINT: (each) => each.endpoint_id,
  REASON: (each) => each.reason,
  PENDING: (each) => `${each.pending}${each.capped ? '+' : ''}`,
  OLDEST: (each) => each.oldest_pending_at,
  URL: (each) => each.url,
  'LAST ERROR': (each) => each.last_error?.message,
};

async function troubled(options: ApiOptions): Promise<void> {
  const { client } = await connect(options);
  const found: TroubledEndpoint[] = [];
  for await (const each of client.list('GET /stats/troubled-endpoints', { query: { limit: LIMITS.pageItems } }))
    if (each.workspace_id === (options.workspace ?? each.workspace_id)) found.push(each);
  printList(found, COLUMNS, options, 'No endpoint is failing or has a backlog.');
}

export function addTroubledCommand(program: Command): void {
  defineApiCommand(program, 'troubled', 'list the endpoints that are failing or have a backlog', [
    'hookline troubled',
    'hookline troubled --workspace acme --json',
  ]).action(troubled);
}
