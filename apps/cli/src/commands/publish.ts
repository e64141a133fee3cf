import { RawJson } from '@hookline/client';
import { rawEntries } from '@hookline/contract';
import type { Command } from 'commander';
import { connect, connectToWorkspace } from '../connection.ts';
import { CommandError } from '../failure.ts';
import { openSource } from '../input/source.ts';
import { publishLines } from '../publish/publish-lines.ts';
import { Tally } from '../publish/tally.ts';
import { countOf, note, print, printJson } from '../terminal/print.ts';
import { clearProgress, showProgress } from '../terminal/progress.ts';
import { defineApiCommand, type ApiOptions } from './define.ts';

interface Options extends ApiOptions {
  dataBefore?: string;
  idempotencyKey?: string;
  resourceId?: string;
  orderingKey?: string;
  label?: string;
  resume?: boolean;
}

function jsonOf(text: string, name: string, example: string): RawJson {
  try {
    JSON.parse(text);
  } catch {
    throw new CommandError(`${name} is not valid JSON. Quote it for your shell, as in '${example}'.`);
  }
  return new RawJson(text);
}

async function publishOne(type: string, data: string, options: Options): Promise<void> {
  if (options.label || options.resume)
    throw new CommandError('--label and --resume are for a file. For one event, use --idempotency-key.');
  const { dataBefore } = options;
  const payloads = {
    data: jsonOf(data, 'The data', '{"amount":"49.00"}'),
    ...(dataBefore !== undefined && {
      data_before: rawEntries(jsonOf(dataBefore, '--data-before', '{"2027-03-01":{}}')),
    }),
  };
  const { client } = await connectToWorkspace(options);
  const receipt = await client.publish({
    type,
    ...payloads,
    idempotency_key: options.idempotencyKey,
    resource_id: options.resourceId,
    ordering_key: options.orderingKey,
  });
  if (options.json) printJson(receipt);
  else print(`Published ${receipt.id}, with ${countOf(receipt.delivery_count, 'delivery', 'deliveries')}.`);
}

function adviseOnDoubtfulLines(isRerun: boolean): void {
  note(
    isRerun
      ? 'They come after a new line. Unless you have added or changed that one, they were published from another file.'
      : 'If this is a rerun, nothing is missing: say so with --resume.',
  );
  note('If they are new events, publish only those lines with a new --label. It would send the others twice.');
  if (!isRerun) process.exitCode = 1;
}

async function publishFile(path: string | undefined, options: Options): Promise<void> {
  if (options.dataBefore ?? options.idempotencyKey ?? options.resourceId ?? options.orderingKey)
    throw new CommandError(
      'In a file, each line has its own data_before, idempotency_key, resource_id and ordering_key.',
    );
  const { stream, size } = await openSource(path, "For one event, give its type and its data: invoice.paid '{}'");
  const isRerun = Boolean(options.resume);
  const tally = new Tally(isRerun);
  try {
    for await (const batch of publishLines(await connect(options), stream, options.label ?? '')) {
      const lines = tally.add(batch);
      clearProgress();
      // At once, since a run may be cut off, and a pipe may never end.
      if (lines) note(`${lines}: not sent, because an equal line with no idempotency_key was published before.`);
      if (options.json)
        for (const { number, receipt, repeat } of batch)
          printJson({ line: number, ...receipt, ...(repeat && { repeat }) });
      showProgress(tally.describe(), size && (batch.at(-1)?.offset ?? 0) / size);
    }
    clearProgress();
    (options.json ? note : print)(`Published ${tally.describe()}.`);
  } catch (error) {
    clearProgress();
    if (tally.fresh + tally.repeats > 0)
      note(`Stopped after ${tally.describe()}. To go on, run it again with --resume.`);
    throw error;
  } finally {
    if (tally.hasDoubts) adviseOnDoubtfulLines(isRerun);
  }
}

export function addPublishCommand(program: Command): void {
  defineApiCommand(program, 'publish', 'publish one event, or a JSON Lines file of them', [
    `hookline publish invoice.paid '{"amount":"49.00"}'`,
    'hookline publish events.jsonl      # each line: {"type":"invoice.paid","data":{...}}',
    'gunzip < events.jsonl.gz | hookline publish --workspace acme',
  ])
    .argument('[type|file]', "an event's type; or, alone, a file (standard input if left out or -)")
    .argument('[data]', "the event's data, as JSON")
    .option('--data-before <json>', 'one event: by date, its data for readers from before that date')
    .option('--idempotency-key <key>', 'one event: makes it safe to run again')
    .option('--resource-id <id>', 'one event: for finding it later')
    .option('--ordering-key <key>', 'one event: for ordered endpoints')
    .option('--resume', 'a file: this is a rerun, so lines that were published before are expected')
    .option('--label <text>', 'a file: under a new label, lines that were published before are new events')
    .action((first: string | undefined, data: string | undefined, options: Options) =>
      first === undefined || data === undefined ? publishFile(first, options) : publishOne(first, data, options),
    );
}
