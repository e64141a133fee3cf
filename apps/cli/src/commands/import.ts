import { addAbortSignal } from 'node:stream';
import type { Command } from 'commander';
import { connect } from '../connection.ts';
import { CommandError } from '../failure.ts';
import { realDestination } from '../import/destination.ts';
import { importLines, type Outcome } from '../import/import-lines.ts';
import { createRecordReader } from '../import/records.ts';
import { startRehearsal } from '../import/rehearsal.ts';
import { linesOf, type Line } from '../input/json-lines.ts';
import { openSource } from '../input/source.ts';
import { stopSignal } from '../stop-signal.ts';
import { note, printJson } from '../terminal/print.ts';
import { clearProgress, showProgress } from '../terminal/progress.ts';
import { printRow } from '../terminal/table.ts';
import { defineApiCommand, type ApiOptions } from './define.ts';

interface Options extends ApiOptions {
  dryRun?: boolean;
  update?: boolean;
}

const WIDTHS = [6, 7];
const DRY_RUN_WORDS = { created: 'new', updated: 'changed' };

function describe(outcome: Outcome): string {
  if (outcome.result === 'refused') return outcome.error;
  const { kind, workspace_id, endpoint_id, secret, changed, kept, refused = [] } = outcome;
  const name = kind === 'workspace' ? ['workspace', workspace_id] : ['endpoint', endpoint_id, `in ${workspace_id}`];
  const what = [...name, secret && `with the new secret ${secret}`].filter(Boolean).join(' ');
  return [
    changed ? `${what}: ${changed.join(', ')}` : what,
    ...(kept ? [`kept its ${kept.join(', ')}, since the file's has been rotated away`] : []),
    ...refused.map((reason) => `refused ${reason}`),
  ].join('; ');
}

async function importFile(path: string | undefined, options: Options): Promise<void> {
  const { stream, size } = await openSource(path);
  const { client, isAdmin, workspaceId } = await connect(options);
  if (!isAdmin) throw new CommandError('An import needs the admin key, or an operator key with the role admin.');
  const stop = stopSignal();
  addAbortSignal(
    stop,
    stream.on('error', () => {}),
  );
  let needsVersions = false;
  for await (const { before } of client.list('GET /event-types', { query: { limit: 500 } }))
    needsVersions ||= Boolean(before);
  const destination = options.dryRun ? await startRehearsal(client, Boolean(options.update)) : realDestination(client);
  const read = createRecordReader(workspaceId);
  const counts = { created: 0, updated: 0, exists: 0, refused: 0 };
  const words = options.dryRun ? DRY_RUN_WORDS : { created: 'created', updated: 'updated' };
  const summary = (): string => {
    const updated = options.update || counts.updated > 0 ? `${counts.updated} ${words.updated}, ` : '';
    return `${counts.created} ${words.created}, ${updated}${counts.exists} there already, ${counts.refused} refused.`;
  };
  function report(line: Line, outcome: Outcome): void {
    counts[outcome.result]++;
    if (outcome.result !== 'refused') counts.refused += outcome.refused?.length ?? 0;
    const result = { ...words, exists: 'exists', refused: 'refused' }[outcome.result];
    clearProgress();
    if (options.json) printJson({ line: line.number, ...outcome, result });
    else printRow([String(line.number), result, describe(outcome)], WIDTHS);
    showProgress(summary(), size ? line.offset / size : undefined);
  }
  try {
    if (!options.json) printRow(['LINE', 'RESULT', 'DETAIL'], WIDTHS);
    const importing = { client, destination, update: Boolean(options.update), write: !options.dryRun, needsVersions };
    await importLines(importing, { lines: linesOf(stream), read, report, stop });
  } catch (error) {
    throw stop.aborted ? new CommandError('Stopped early. It is safe to run again.') : error;
  } finally {
    clearProgress();
    await destination.close();
  }
  note(`${summary()}${options.dryRun ? ' Nothing was imported: this was a dry run.' : ''}`);
  if (counts.refused > 0) process.exitCode = 1;
}

export function addImportCommand(program: Command): void {
  defineApiCommand(program, 'import', 'add workspaces and endpoints, with their secrets, from JSON Lines', [
    'hookline import --dry-run customers.jsonl',
    'hookline import customers.jsonl',
    'hookline import --update customers.jsonl',
  ])
    .argument('[file]', 'standard input if left out or -')
    .option('--update', 'also change what exists to match the file')
    .option('--dry-run', 'import nothing, and list what would be refused')
    .addHelpText(
      'after',
      `
A line is a workspace or an endpoint, with the API's fields:
  {"id":"acme","name":"Acme","preset":"split","api_keys":[{"key":"...","scopes":["read"]}]}
  {"workspace_id":"acme","url":"https://example.com/hooks","events":["*"],"secret":"..."}`,
    )
    .action(importFile);
}
