import { HooklineError, type Hookline } from '@hookline/client';
import { ApiError, type NewEvent } from '@hookline/contract';
import type { Item, Refusal, Source } from './source.ts';

interface Ends {
  source: Source;
  client: Hookline;
}

interface Entry {
  item: Item;
  event: NewEvent;
}

/** What has become of items. It is filled as they are sent, so that a failure halfway loses none of it. */
export interface Results {
  accepted: Item[];
  refused: Refusal<Item>[];
}

/** Sets aside the items that are wrong on their face, which saves a request for each. */
function entriesOf(source: Source, items: Item[], results: Results): Entry[] {
  return items.flatMap((item) => {
    try {
      return { item, event: source.eventOf(item) };
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      results.refused.push({ item, error: error.message });
      return [];
    }
  });
}

async function send(client: Hookline, entries: Entry[], results: Results, signal?: AbortSignal): Promise<void> {
  if (entries.length === 0) return;
  const events = entries.map(({ event }) => event);
  await client.publishBatch(events, { signal });
  results.accepted.push(...entries.map(({ item }) => item));
}

/** One request, which throws if any item is refused. */
export function publishTogether(
  { client, source }: Ends,
  items: Item[],
  results: Results,
  signal: AbortSignal,
): Promise<void> {
  return send(client, entriesOf(source, items, results), results, signal);
}

function explain({ code, message }: HooklineError): string {
  if (code === 'BAD_ANSWER') return 'data: too large for the proxy in front of Hookline; raise its limit on bodies.';
  const problem = message.replace(/^events\[\d+\]\.?/, '');
  return code === 'NOT_FOUND' ? `${problem} Create the workspace, or correct the id.` : problem;
}

async function sendAroundRefusals(client: Hookline, entries: Entry[], results: Results): Promise<void> {
  try {
    await send(client, entries, results);
  } catch (error) {
    // A key that may not publish to the workspace is no fault of the item.
    if (!(error instanceof HooklineError) || error.code === 'FORBIDDEN') throw error;
    const { index, code, status } = error;
    if (index === undefined && status !== 413) throw error;
    if (index === undefined && entries.length > 1) {
      const half = Math.ceil(entries.length / 2);
      await sendAroundRefusals(client, entries.slice(0, half), results);
      return sendAroundRefusals(client, entries.slice(half), results);
    }
    // A missing workspace is the fault of all its items.
    const [from, to] = code === 'NOT_FOUND' ? [0, entries.length] : [index ?? 0, (index ?? 0) + 1];
    // Those before it go first: the item may conflict with one of them, which may yet be refused itself.
    if (from > 0) {
      await sendAroundRefusals(client, entries.slice(0, from), results);
      return sendAroundRefusals(client, entries.slice(from), results);
    }
    results.refused.push(...entries.slice(0, to).map(({ item }) => ({ item, error: explain(error) })));
    return sendAroundRefusals(client, entries.slice(to), results);
  }
}

/** Publishes one workspace's items in order, leaving out those at fault. Throws for any other failure. */
export function publishApart({ client, source }: Ends, items: Item[], results: Results): Promise<void> {
  return sendAroundRefusals(client, entriesOf(source, items, results), results);
}
