import { Hookline, HooklineError } from '@hookline/client';
import { workspaceId as workspaceIdSchema } from '@hookline/contract';
import { Argument, type Command } from 'commander';
import { findApi, namedWorkspace, refuseEmptyWorkspace } from '../connection.ts';
import { writeToFile, writeToStandardOutput } from '../export/output.ts';
import { KINDS, readLines, type Selection } from '../export/pages.ts';
import { CommandError } from '../failure.ts';
import { time } from '../input/option-values.ts';
import { stopSignal } from '../stop-signal.ts';
import { countOf, note, printable } from '../terminal/print.ts';
import { clearProgress, showProgress } from '../terminal/progress.ts';
import { defineApiCommand, type ApiOptions } from './define.ts';

interface Options extends ApiOptions, Omit<Selection, 'kind'> {
  output?: string;
}

/** Unlike `connect`, it asks the server nothing, so that a busy one is waited for from the first request on. */
function clientFor(options: Options): Hookline {
  refuseEmptyWorkspace(options);
  const workspaceId = namedWorkspace(options);
  if (workspaceId && !workspaceIdSchema.safeParse(workspaceId).success)
    throw new CommandError(`--workspace takes a workspace's id, which ${JSON.stringify(workspaceId)} cannot be.`);
  const { url, key } = findApi(options);
  return new Hookline({ url, key, workspaceId, retries: Infinity });
}

/** Nothing for a bug. */
function causeOf(error: unknown, signal: AbortSignal, output: string | undefined): string | undefined {
  if (signal.aborted) return 'It was stopped.';
  if (error instanceof HooklineError) return error.message.replace(/^Workspace-Id:/, '--workspace:');
  if (!(error instanceof Error && 'syscall' in error)) return undefined;
  return `Cannot write to ${output ?? 'standard output'} (${error.message.split(',')[0]}).`;
}

async function exportHistory(kind: Selection['kind'], options: Options): Promise<void> {
  const { since, until } = options;
  const output = options.output === '-' ? undefined : options.output;
  if (output?.trim() === '') throw new CommandError("--output is empty. Give a file's name.");
  if (since && until && since >= until) throw new CommandError('--since must be before --until.');
  const client = clientFor(options);
  const signal = stopSignal();
  const toTerminal = output === undefined && process.stdout.isTTY;
  let count = 0;
  let isRedacted = false;
  const counted = (): string => countOf(count, kind === 'events' ? 'event' : 'delivery', kind);

  async function* text(): AsyncGenerator<string> {
    for await (const lines of readLines(client, { kind, since, until }, signal)) {
      count += lines.length;
      isRedacted ||= lines[0]?.endsWith(',"redacted":true}') ?? false;
      if (!toTerminal) showProgress(counted(), undefined);
      const shown = toTerminal ? lines.map((line) => printable(line.replaceAll('\t', ' '))) : lines;
      if (lines.length > 0) yield `${shown.join('\n')}\n`;
    }
  }

  try {
    await (output === undefined ? writeToStandardOutput(text(), signal) : writeToFile(text(), output, signal));
  } catch (error) {
    const cause = causeOf(error, signal, output);
    throw cause ? new CommandError(`The export did not finish. ${cause}`) : error;
  } finally {
    clearProgress();
  }
  note(`Exported ${counted()}${isRedacted ? ' without their data, since this key has payloads: false' : ''}.`);
}

export function addExportCommand(program: Command): void {
  defineApiCommand(
    program,
    'export',
    'write events or deliveries as JSON Lines, of all workspaces unless one is named',
    [
      'hookline export events --since 2026-05-27 --until 2026-05-28 --output events.jsonl.gz',
      'hookline export deliveries --workspace acme --since 24h | jq .status',
    ],
  )
    .addArgument(new Argument('<kind>', 'what to export').choices(KINDS))
    .option('--since <time>', 'those made from this time on: 24h, 2026-05-27', time)
    .option('--until <time>', 'those made before this time', time)
    .option('-o, --output <file>', 'in place of standard output; gzipped if the name ends in .gz')
    .action(exportHistory);
}
