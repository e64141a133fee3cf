import type { Missing, MissingEvent } from '@hookline/client';
import { LIMITS } from '@hookline/contract';
import { Option, type Command } from 'commander';
import { CommandError } from '../failure.ts';
import { wholeNumber } from '../input/option-values.ts';
import { forEachTarget, type Owned, type Target, type TargetOptions } from '../recovery/targets.ts';
import { note } from '../terminal/print.ts';
import { printList, type Columns } from '../terminal/table.ts';
import { defineApiCommand, type ApiOptions } from './define.ts';

interface Options extends ApiOptions, TargetOptions {
  list?: boolean;
  limit: number;
}

const COUNT_COLUMNS: Columns<Owned<Missing & { url: string }>> = {
  WORKSPACE: (each) => each.workspace_id,
  ENDPOINT: (each) => each.endpoint_id,
  MISSING: (each) => `${each.count}${each.capped ? '+' : ''}`,
  OLDEST: (each) => each.oldest_at,
  URL: (each) => each.url,
};

const EVENT_COLUMNS: Columns<Owned<MissingEvent>> = {
  WORKSPACE: (each) => each.workspace_id,
  ENDPOINT: (each) => each.endpoint_id,
  EVENT: (each) => each.event_id,
  TYPE: (each) => each.event_type,
  PUBLISHED: (each) => each.created_at,
  REASON: (each) => each.reason,
};

const NONE = 'Nothing is missing.';

async function count({ client, endpoint, call }: Target): Promise<(Missing & { url: string })[]> {
  const found = await client.request('GET /webhook-endpoints/{id}/missing', call);
  return found.oldest_at ? [{ url: endpoint.url, ...found }] : [];
}

async function list({ client, endpoint, call }: Target, limit: number): Promise<MissingEvent[]> {
  const events: MissingEvent[] = [];
  const query = { limit: Math.min(limit + 1, LIMITS.pageItems) };
  for await (const event of client.list('GET /webhook-endpoints/{id}/missing/events', { ...call, query })) {
    if (events.length === limit) {
      note(`${endpoint.id} misses more than the oldest ${limit}. Raise --limit to see them.`);
      break;
    }
    events.push(event);
  }
  return events;
}

async function missing(id: string | undefined, options: Options): Promise<void> {
  if (id && options.allWorkspaces) throw new CommandError("Give an endpoint's id or --all-workspaces, not both.");
  if (options.list) {
    const { results } = await forEachTarget(id, options, 'was not listed', (target) => list(target, options.limit));
    printList(results, EVENT_COLUMNS, options, NONE);
  } else {
    const { results } = await forEachTarget(id, options, 'was not counted', count);
    printList(results, COUNT_COLUMNS, options, NONE);
  }
}

export function addMissingCommand(program: Command): void {
  defineApiCommand(program, 'missing', 'count or list the events that have not reached their endpoints', [
    'hookline missing --workspace acme',
    'hookline missing --all-workspaces',
    'hookline missing "$ENDPOINT_ID" --list',
  ])
    .argument('[endpoint]', "an endpoint's id; all of the workspace if left out")
    .option('--all-workspaces', "every endpoint of every workspace; needs an operator's key")
    .option('--list', 'list the events, oldest first')
    .addOption(
      new Option('-n, --limit <count>', 'how many to list for each endpoint')
        .argParser(wholeNumber(1, 100_000))
        .default(50)
        .implies({ list: true }),
    )
    .action(missing);
}
