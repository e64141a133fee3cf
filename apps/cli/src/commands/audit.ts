import type { AuditEntry } from '@hookline/client';
import { LIMITS } from '@hookline/contract';
import type { Command } from 'commander';
import { connect, namedWorkspace } from '../connection.ts';
import { time, wholeNumber } from '../input/option-values.ts';
import { note, printJson } from '../terminal/print.ts';
import { printTable } from '../terminal/table.ts';
import { defineApiCommand, type ApiOptions } from './define.ts';

interface Options extends ApiOptions {
  actor?: string;
  action?: string;
  target?: string;
  since?: string;
  until?: string;
  limit: number;
}

/** An entry of an earlier release has only the names. */
function changesText({ changes, fields }: AuditEntry): string {
  const lines =
    changes &&
    Object.entries(changes).map(([field, { from, to }]) =>
      from === null ? `${field}: ${JSON.stringify(to)}` : `${field}: ${JSON.stringify(from)} -> ${JSON.stringify(to)}`,
    );
  return (lines ?? fields).join(', ');
}

function cellsOf(entry: AuditEntry): string[] {
  const { created_at, actor, action, workspace_id, target_id } = entry;
  const who = [actor.name, `(${actor.id ?? actor.kind})`].filter(Boolean).join(' ');
  return [created_at.replace(/\.\d+/, ''), who, action, workspace_id ?? '-', target_id ?? '-', changesText(entry)];
}

async function audit(options: Options): Promise<void> {
  const { actor: actor_id, action, target: target_id, since, until, limit } = options;
  // The workspace is only a filter here: it may have been deleted, and without one all are read.
  const { client } = await connect(options, { inWorkspace: false });
  const filter = { workspace_id: namedWorkspace(options), actor_id, action, target_id, since, until };
  const entries: AuditEntry[] = [];
  const query = { ...filter, limit: Math.min(limit, LIMITS.pageItems) };
  for await (const entry of client.list('GET /audit-log', { query })) if (entries.push(entry) === limit) break;
  if (options.json) entries.forEach(printJson);
  else if (entries.length === 0) note('No entries found.');
  else printTable(['TIME', 'ACTOR', 'ACTION', 'WORKSPACE', 'TARGET', 'CHANGES'], entries.map(cellsOf));
  if (entries.length === limit) note(`These are the newest ${limit}. Raise --limit to look for more.`);
}

export function addAuditCommand(program: Command): void {
  defineApiCommand(program, 'audit', 'list who changed what, newest first, in all workspaces or in one', [
    'hookline audit --since 24h',
    'hookline audit --workspace acme --action deleteEndpoint',
    'hookline audit --action readPayload --since 7d',
    'hookline audit --actor "$KEY_ID" --json',
  ])
    .option('--actor <id>', "only what this key or person did; admin is the admin key's id")
    .option('--action <name>', 'only this action, such as rotateSecret')
    .option('--target <id>', 'only changes to this endpoint, key or other thing')
    .option('--since <time>', 'from this time on: 24h, 2026-05-27, 2026-05-27T10:10:00Z', time)
    .option('--until <time>', 'before this time', time)
    .option('-n, --limit <count>', 'how many to list', wholeNumber(1, 100_000), 50)
    .action(audit);
}
