import type { Readable } from 'node:stream';
import { HooklineError, type Hookline, type NewEvent, type Receipt } from '@hookline/client';
import { invalid, publishSchema, rawEntries, validate } from '@hookline/contract';
import type { Connection } from '../connection.ts';
import { CommandError, isRefusal } from '../failure.ts';
import { fieldsOf, linesOf, type Line } from '../input/json-lines.ts';
import { batchesOf, type Entry } from './batches.ts';
import { createKeyMaker } from './line-keys.ts';

export type Published = (Entry & { receipt: Receipt; repeat: boolean })[];

function eventOf(line: Line, workspaceId: string | undefined): NewEvent {
  const { fields, raw } = fieldsOf(line);
  const event = validate(publishSchema, fields, 'event');
  const workspace_id = event.workspace_id ?? workspaceId;
  if (!workspace_id) throw invalid('workspace_id', 'name the workspace here, or with --workspace');
  const entries = event.data_before && raw('data_before');
  return { ...event, workspace_id, data: raw('data') ?? null, data_before: entries ? rawEntries(entries) : undefined };
}

async function* entriesOf(stream: Readable, workspaceId: string | undefined, label: string): AsyncGenerator<Entry> {
  const keyOf = createKeyMaker(label);
  for await (const line of linesOf(stream)) {
    let event: NewEvent;
    try {
      event = eventOf(line, workspaceId);
    } catch (error) {
      throw isRefusal(error) ? new CommandError(`Line ${line.number}: ${error.message}`) : error;
    }
    const hasOwnKey = typeof event.idempotency_key === 'string';
    event.idempotency_key ??= keyOf(event);
    yield { number: line.number, offset: line.offset, event, hasOwnKey };
  }
}

async function publishBatch(client: Hookline, batch: Entry[]): Promise<Published> {
  const repeats = new Set<number>();
  const events = batch.map(({ event }) => event);
  const receipts = await client.publishBatch(events, { onRepeat: (index) => repeats.add(index) });
  return batch.map((entry, index) => ({ ...entry, receipt: receipts[index] as Receipt, repeat: repeats.has(index) }));
}

/** A batch is all or nothing, so when one event is refused those before it are sent again without it. */
async function* publishUntilRefused(client: Hookline, batch: Entry[]): AsyncGenerator<Published> {
  try {
    yield await publishBatch(client, batch);
  } catch (error) {
    if (!(error instanceof HooklineError) || error.index === undefined) throw error;
    const { index, message } = error;
    if (index > 0) yield* publishUntilRefused(client, batch.slice(0, index));
    throw new CommandError(`Line ${batch[index]?.number}: ${message.replace(/^events\[\d+\]\.?/, '')}`);
  }
}

/** Publishes in order, and stops at the first bad line with all before it published. */
export async function* publishLines(
  { client, workspaceId }: Connection,
  stream: Readable,
  label: string,
): AsyncGenerator<Published> {
  for await (const batch of batchesOf(entriesOf(stream, workspaceId, label))) yield* publishUntilRefused(client, batch);
}
