import type { Hookline, HooklineError } from '@hookline/client';
import { LIMITS, membersOf, type Page } from '@hookline/contract';
import { note } from '../terminal/print.ts';

export const KINDS = ['events', 'deliveries'] as const;

export interface Selection {
  kind: (typeof KINDS)[number];
  since?: string;
  until?: string;
}

interface RawPage {
  /** The JSON text of its rows. Parsing that would round the numbers in an event's data. */
  data: string;
  cursor: string | null;
}

const MAX_BUSY_MS = 10 * 60_000;
const MAX_FAULTS = 5;

/** For one request. Only the first gives up at once on a server that is not there, since its URL may be wrong. */
function patience(isFirst: boolean): (error: Error) => void {
  const deadline = performance.now() + MAX_BUSY_MS;
  let faults = 0;
  let wasBusy = false;
  return (error) => {
    const isBusy = [429, 503].includes((error as HooklineError).status ?? 0);
    if (isBusy ? performance.now() > deadline : (isFirst && !wasBusy) || ++faults > MAX_FAULTS) throw error;
    if (isBusy && !wasBusy) note(`Waiting: ${error.message}`);
    wasBusy ||= isBusy;
  };
}

/** The rows are a page's only array. Finding its ends takes no pass over them, so the next request can leave at once. */
function splitPage(text: string): RawPage {
  const [start, end] = [text.indexOf('['), text.lastIndexOf(']') + 1];
  const rest = JSON.parse(`${text.slice(0, start)}[]${text.slice(end)}`) as Page<never>;
  return { data: text.slice(start, end), cursor: rest.next_cursor };
}

/** Gives the rows of each page as lines. `client` must retry without end: it is stopped from here. */
export async function* readLines(
  client: Hookline,
  { kind, since, until }: Selection,
  signal: AbortSignal,
): AsyncGenerator<string[]> {
  function request(cursor?: string): Promise<RawPage> {
    const query = { since, until, cursor, limit: LIMITS.pageItems };
    const page = client
      .requestText(`GET /export/${kind}`, { query, signal, onRetry: patience(cursor === undefined) })
      .then(splitPage);
    // It may fail while the page before is being written, and is awaited after that.
    page.catch(() => {});
    return page;
  }

  for (let coming: Promise<RawPage> | undefined = request(); coming;) {
    const { data, cursor }: RawPage = await coming;
    coming = cursor === null ? undefined : request(cursor);
    // Lets the request leave, so that the server works on it meanwhile.
    await new Promise(setImmediate);
    // JSON has raw line breaks only between tokens, where a space means the same.
    yield membersOf(data.replace(/[\r\n]/g, ' ')).map(({ text }) => text);
  }
}
