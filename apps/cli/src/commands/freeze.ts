import type { Freeze, Hookline } from '@hookline/client';
import { warnOfUnseenTypes } from '@hookline/client/unseen-types';
import type { Command } from 'commander';
import { connectAsOperator } from '../connection.ts';
import { CommandError } from '../failure.ts';
import { commaList } from '../input/option-values.ts';
import { note, printJson } from '../terminal/print.ts';
import { printTable } from '../terminal/table.ts';
import { printPendingCount } from './cancel.ts';
import { defineApiCommand, type ApiOptions } from './define.ts';

interface FreezeOptions extends ApiOptions {
  events?: string[];
  reason?: string;
  list?: boolean;
  dryRun?: boolean;
}

async function listFreezes(client: Hookline): Promise<Freeze[]> {
  const freezes: Freeze[] = [];
  for await (const each of client.list('GET /freezes')) freezes.push(each);
  return freezes;
}

function printFreezes(freezes: Freeze[], { json }: ApiOptions): void {
  const rows = freezes.map((each) => [
    each.id,
    each.workspace_id ?? '(all)',
    each.events?.join() ?? '(all)',
    each.created_at,
    each.reason ?? '',
  ]);
  if (json) freezes.forEach(printJson);
  else if (rows.length > 0) printTable(['FREEZE', 'WORKSPACE', 'EVENTS', 'SINCE', 'REASON'], rows);
}

async function freeze(options: FreezeOptions): Promise<void> {
  const { client, isLimited, workspaceId } = await connectAsOperator(options);
  if (options.list) {
    const freezes = await listFreezes(client);
    if (isLimited) note('This key is limited to some workspaces, and is not shown a freeze over all of them.');
    else if (freezes.length === 0) note('Nothing is frozen.');
    return printFreezes(freezes, options);
  }
  const body = { events: options.events, reason: options.reason, dry_run: options.dryRun };
  const answer = await client.request('POST /freezes', { body, idempotencyKey: crypto.randomUUID() });
  if ('count' in answer) printPendingCount(answer, 'frozen', options);
  else {
    printFreezes([answer], options);
    note(`Frozen. To let the deliveries go: hookline unfreeze ${answer.id}`);
  }
  // Last, so that the freeze does not wait for it.
  const warning = await warnOfUnseenTypes(client, { workspace_id: workspaceId, events: options.events });
  if (warning) note(warning);
}

async function unfreeze(id: string | undefined, options: ApiOptions & { all?: boolean }): Promise<void> {
  if (Boolean(id) === Boolean(options.all))
    throw new CommandError("Give a freeze's id, or --all. `hookline freeze --list` shows them.");
  const { client, workspaceId } = await connectAsOperator(options);
  const before = await listFreezes(client);
  // A workspace's list has the freezes of all workspaces too, and those are not its own to lift in passing.
  const own = before.filter((each) => !workspaceId || each.workspace_id === workspaceId);
  const ids = id ? [id] : own.map((each) => each.id);
  for (const each of ids) {
    await client.request('DELETE /freezes/{id}', { params: { id: each } });
    if (options.json) printJson({ id: each });
    else note(`Lifted ${each}.`);
  }
  const left = before.filter((each) => !ids.includes(each.id));
  note(left.length > 0 ? `Still in force: ${left.map((each) => each.id).join(', ')}.` : 'Nothing is frozen.');
}

export function addFreezeCommands(program: Command): void {
  defineApiCommand(program, 'freeze', 'hold deliveries, in all workspaces unless one is named; publishing goes on', [
    'hookline freeze --events "invoice.*" --reason "wrong amounts"',
    'hookline freeze --workspace acme --dry-run',
    'hookline freeze --list',
  ])
    .option('--events <types>', 'only these types or prefixes, with commas between them', commaList)
    .option('--reason <text>', 'a note for the others on call')
    .option('--dry-run', 'count the pending deliveries that it would hold')
    .option('--list', 'show the freezes in force, and make none')
    .action(freeze);

  defineApiCommand(program, 'unfreeze', 'let frozen deliveries go', [
    'hookline unfreeze "$FREEZE_ID"',
    'hookline unfreeze --all',
  ])
    .argument('[freeze]', "a freeze's id")
    .option('--all', 'every freeze; with a workspace, every freeze of that workspace alone')
    .action(unfreeze);
}
