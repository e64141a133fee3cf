import type { Arguments, Recovery, RecoveryPreview } from '@hookline/client';
import { Option, type Command } from 'commander';
import { CommandError } from '../failure.ts';
import { commaList, time, wholeNumber } from '../input/option-values.ts';
import { followRecoveries } from '../recovery/follow.ts';
import { forEachTarget, type Owned, type Target, type TargetOptions } from '../recovery/targets.ts';
import { printList, type Columns } from '../terminal/table.ts';
import { defineApiCommand, type ApiOptions } from './define.ts';

interface Options extends ApiOptions, TargetOptions {
  since?: string;
  missing?: boolean;
  until?: string;
  events?: string[];
  rate?: number;
  includeEarlier?: boolean;
  dryRun?: boolean;
  stop?: boolean;
  all?: boolean;
  enable?: boolean;
  wait: boolean;
}

type Request = Arguments<'POST /webhook-endpoints/{id}/recover'>['body'];

const RECOVERY_COLUMNS: Columns<Owned<Recovery>> = {
  WORKSPACE: (each) => each.workspace_id,
  ENDPOINT: (each) => each.endpoint_id,
  STATUS: (each) => each.status,
  QUEUED: (each) => each.queued,
  SKIPPED: (each) => each.skipped,
  RETRIED: (each) => each.retried,
  SINCE: (each) => each.effective_since,
};

const PREVIEW_COLUMNS: Columns<Owned<RecoveryPreview>> = {
  WORKSPACE: (each) => each.workspace_id,
  ENDPOINT: (each) => each.endpoint_id,
  'WOULD QUEUE': (each) => `${each.count}${each.capped ? '+' : ''}`,
  SKIPPED: (each) => each.skipped,
  RETRIED: (each) => each.retried,
  SINCE: (each) => each.effective_since,
  TYPES: (each) => each.types.map(({ type, count }) => `${type} ${count}`).join(', '),
};

/** Nothing if `--missing` finds nothing. */
async function requestFor({ client, call }: Target, options: Options): Promise<Request | undefined> {
  const since = options.since ?? (await client.request('GET /webhook-endpoints/{id}/missing', call)).oldest_at;
  if (!since) return undefined;
  const { until, events, rate, includeEarlier } = options;
  return { since, until, events, rate_per_second: rate, include_earlier: includeEarlier };
}

async function preview(target: Target, options: Options): Promise<RecoveryPreview[]> {
  const body = await requestFor(target, options);
  if (!body) return [];
  return [await target.client.request('POST /webhook-endpoints/{id}/recover/preview', { ...target.call, body })];
}

async function begin(target: Target, options: Options): Promise<Recovery[]> {
  const { client, endpoint, call } = target;
  const body = await requestFor(target, options);
  if (!body) return [];
  if (endpoint.status === 'disabled') {
    // A pause is its owner's choice, and is not undone in passing.
    if (endpoint.disabled_reason === 'manual' && (options.all || options.allWorkspaces))
      throw new CommandError('It is paused. Name it, with --enable, to resume and recover it.');
    if (!options.enable) throw new CommandError('It is disabled. Add --enable to enable it too.');
    // Only where it is needed, since it takes the right to change the endpoint.
    body.enable = true;
  }
  return [await client.request('POST /webhook-endpoints/{id}/recover', { ...call, body })];
}

/** Stops each recovery that has yet to queue or to send something. */
async function stopAll({ client, call }: Target): Promise<Recovery[]> {
  const stopped: Recovery[] = [];
  for await (const { id, status } of client.list('GET /webhook-endpoints/{id}/recoveries', call)) {
    if (status === 'cancelled') continue;
    const one = { ...call, params: { ...call.params, recoveryId: id } };
    const read = 'GET /webhook-endpoints/{id}/recoveries/{recoveryId}';
    if (status === 'done' && (await client.request(read, one)).outcomes.pending === 0) continue;
    await client.request('DELETE /webhook-endpoints/{id}/recoveries/{recoveryId}', one);
    stopped.push(await client.request(read, one));
  }
  return stopped;
}

async function recover(id: string | undefined, options: Options): Promise<void> {
  const { since, until } = options;
  if ([id, options.all, options.allWorkspaces].filter(Boolean).length !== 1)
    throw new CommandError("Give one of: an endpoint's id, --all, --all-workspaces.");
  if ([since, options.missing, options.stop].filter(Boolean).length !== 1)
    throw new CommandError('Give one of: --since, --missing, --stop.');
  if (since && until && until < since) throw new CommandError('--until is before --since.');
  const none = options.missing ? 'Nothing is missing.' : 'There is no endpoint to recover.';
  if (options.stop) {
    const { results } = await forEachTarget(id, options, 'was not stopped', stopAll);
    printList(results, RECOVERY_COLUMNS, options, 'No recovery is under way.');
  } else if (options.dryRun) {
    const { results } = await forEachTarget(id, options, 'was not counted', (target) => preview(target, options));
    printList(results, PREVIEW_COLUMNS, options, none);
  } else {
    const { client, results } = await forEachTarget(id, options, 'was not recovered', (each) => begin(each, options));
    if (options.wait) await followRecoveries(client, results);
    printList(results, RECOVERY_COLUMNS, options, none);
  }
}

export function addRecoverCommand(program: Command): void {
  const forStarting = ['until', 'events', 'rate', 'includeEarlier', 'dryRun', 'enable'];
  defineApiCommand(program, 'recover', 'send again the events that did not reach an endpoint', [
    'hookline recover "$ENDPOINT_ID" --missing --rate 20 --enable',
    'hookline recover --all --workspace acme --since 2026-05-27T10:00:00Z --until 2026-05-27T14:00:00Z',
    'hookline recover "$ENDPOINT_ID" --stop',
  ])
    .argument('[endpoint]', "an endpoint's id")
    .option('--since <time>', 'events from this time on: 24h, 2026-05-27, 2026-05-27T10:10:00Z', time)
    .option('--missing', 'events from the oldest missing one on')
    .option('--until <time>', 'events before this time', time)
    .option('--events <types>', "only these types, such as 'invoice.*,user.created'", commaList)
    .option('--rate <count>', 'start this many a second, for each endpoint', wholeNumber(1, 100_000))
    .option('--include-earlier', 'also events from before the endpoint was made')
    .option('--dry-run', 'count what would be sent, and send nothing')
    .addOption(new Option('--stop', 'stop the recoveries that are under way').conflicts(forStarting))
    .option('--all', 'every endpoint of the workspace')
    .option('--all-workspaces', "every endpoint of every workspace; needs an operator's key")
    .option('--enable', 'also enable an endpoint that is disabled; its overdue retries keep to --rate')
    .option('--no-wait', 'start it, and do not follow it')
    .action(recover);
}
