import { setTimeout as sleep } from 'node:timers/promises';
import {
  HooklineError,
  type Cancellation,
  type CancellationCount,
  type Erasure,
  type PendingCount,
} from '@hookline/client';
import { warnOfUnseenTypes } from '@hookline/client/unseen-types';
import type { Command } from 'commander';
import { connectAsOperator, connectToWorkspace, refuseEmptyWorkspace } from '../connection.ts';
import { CommandError } from '../failure.ts';
import { commaList, time } from '../input/option-values.ts';
import { countOf, note, print, printJson } from '../terminal/print.ts';
import { clearProgress, showProgress } from '../terminal/progress.ts';
import { printList, type Columns } from '../terminal/table.ts';
import { defineApiCommand, type ApiOptions } from './define.ts';

interface WaitOptions extends ApiOptions {
  wait: boolean;
}

interface CancelOptions extends WaitOptions {
  endpoint?: string;
  events?: string[];
  since?: string;
  until?: string;
  erase?: boolean;
  dryRun?: boolean;
}

const POLL_MS = 500;

const ERASURE_COLUMNS: Columns<Erasure> = {
  ID: (each) => each.id,
  WORKSPACE: (each) => each.workspace_id ?? '(all)',
  STATUS: (each) => each.status,
  CANCELLED: (each) => each.cancelled,
  ERASED: (each) => each.erased,
};
const CANCELLATION_COLUMNS: Columns<Cancellation> = { ...ERASURE_COLUMNS, MISSING: (each) => each.missing };

export function printPendingCount(answer: PendingCount, fate: string, { json }: ApiOptions): void {
  const count = countOf(answer.count, 'pending delivery', 'pending deliveries');
  if (json) printJson(answer);
  else print(`${answer.capped ? 'At least ' : ''}${count} would be ${fate}.`);
}

function printCancellationCount(answer: CancellationCount, options: CancelOptions): void {
  printPendingCount(answer, 'cancelled', options);
  if (answer.missing === 0) return;
  const missing = `${answer.capped ? 'At least ' : ''}${countOf(answer.missing, 'missing event')}`;
  if (!options.json) print(`${missing} would be written off, the oldest from ${answer.oldest_missing_at}.`);
  if (!options.since) note('It would be refused: only a cancellation with --since writes off missing events.');
}

function nameTheOption(error: unknown): never {
  throw error instanceof HooklineError && error.field === 'since' ? new CommandError(`--${error.message}`) : error;
}

async function follow<State extends Erasure>(
  started: State,
  read: () => Promise<State>,
  options: WaitOptions,
): Promise<State> {
  let state = started;
  if (options.wait && state.status === 'running')
    note(`Waiting for the janitor to finish ${state.id}. It goes on if you stop waiting.`);
  try {
    while (options.wait && state.status === 'running') {
      showProgress(`${countOf(state.cancelled, 'delivery', 'deliveries')} ended, ${state.erased} erased`, undefined);
      await sleep(POLL_MS);
      state = await read();
    }
  } finally {
    clearProgress();
  }
  return state;
}

async function cancel(options: CancelOptions): Promise<void> {
  const { client, workspaceId } = await connectAsOperator(options);
  const { endpoint, events, since, until, erase, dryRun } = options;
  if ([workspaceId, endpoint, events, since, until].every((value) => value === undefined))
    throw new CommandError('Give at least one of --workspace, --endpoint, --events, --since and --until.');
  const body = { endpoint_id: endpoint, events, since, until, erase, dry_run: dryRun };
  // First, while the deliveries that show a type to be in use are still pending.
  const warning = await warnOfUnseenTypes(client, { workspace_id: workspaceId, events });
  if (warning) note(warning);
  const answer = await client
    .request('POST /cancellations', { body, idempotencyKey: crypto.randomUUID() })
    .catch(nameTheOption);
  if ('count' in answer) return printCancellationCount(answer, options);
  const params = { id: answer.id };
  const state = await follow(answer, () => client.request('GET /cancellations/{id}', { params }), options);
  printList([state], CANCELLATION_COLUMNS, options, '');
}

async function eraseResource(resourceId: string, options: WaitOptions): Promise<void> {
  refuseEmptyWorkspace(options);
  const { client } = await connectToWorkspace(options);
  const answer = await client.request('POST /erasures', {
    body: { resource_id: resourceId },
    idempotencyKey: crypto.randomUUID(),
  });
  const params = { id: answer.id };
  const state = await follow(answer, () => client.request('GET /erasures/{id}', { params }), options);
  printList([state], ERASURE_COLUMNS, options, '');
}

export function addCancelCommands(program: Command): void {
  defineApiCommand(program, 'cancel', 'end pending deliveries for good, in all workspaces unless one is named', [
    'hookline cancel --events "invoice.*" --since 2h --dry-run',
    'hookline cancel --workspace acme --since 2026-05-27T10:00:00Z --until 2026-05-27T10:20:00Z --erase',
  ])
    .option('--endpoint <id>', "only this endpoint's")
    .option('--events <types>', 'only these types or prefixes, with commas between them', commaList)
    .option('--since <time>', 'of events from this time on: 2h, 2026-05-27, 2026-05-27T10:10:00Z', time)
    .option('--until <time>', 'of events before this time', time)
    .option('--erase', 'also erase the payloads of all matching events, pending or not')
    .option('--dry-run', 'count the pending deliveries and missing events that it would end')
    .option('--no-wait', 'do not wait until it is done')
    .action(cancel);

  defineApiCommand(program, 'erase', 'erase every event of one resource, such as a person', [
    'hookline erase customer_17 --workspace acme',
  ])
    .argument('<resource>', 'the resource_id that the events were published with')
    .option('--no-wait', 'do not wait until it is done')
    .action(eraseResource);
}
