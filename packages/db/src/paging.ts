import { LIMITS } from '@hookline/contract';
import { FairLimiter } from '@hookline/runtime';
import type { Sql } from './database.ts';
import { DatabaseUnavailableError } from './errors.ts';
import { statement, type Statement } from './statement.ts';
import { BEFORE_EVERY_ID } from './states.ts';

// Every list is read in two statements. The first walks an index for a bounded number of rows and chooses the page's
// ids by their sizes. The second loads those. So neither the time nor the memory of a page depends on what is stored.

export interface PageRequest {
  /** The `next` of the page before. */
  after?: string;
  limit: number;
}

export interface RowPage<Row> {
  rows: Row[];
  /** The position of the last row that was looked at. Missing at the end of the list. */
  next: string | undefined;
}

/** How many rows a page looks at for a filter that no index serves. It may then be short, or empty. */
export const FILTER_WINDOW = 4000;

/** Sorts after every id. */
export const AFTER_EVERY_ID = '~';

export type Direction = 'ASC' | 'DESC';

export interface IndexWalk {
  /** The index's leading columns, each with the SQL of its value. */
  within?: Record<string, string>;
  /** Its other columns, with the values after which the walk starts. Of several, the first keeps its value. */
  from: Record<string, string>;
  /** The walk starts at those values, and not after them. */
  inclusive?: boolean;
  direction: Direction;
  /** A number, or the SQL of one. */
  rows: number | string;
}

/**
 * What follows `WHERE` in a query that reads so many rows in the order of one index. Given `status = 'failed' ORDER BY
 * id`, Postgres may walk the primary key and hope for early matches, which on skewed data reads the whole table. A
 * comparison of rows, sorted by all its columns, leaves it one index that has the order. The subqueries hide the
 * values, so that statistics which are skewed or stale cannot make a sort of all matches look cheap.
 *
 * The column that keeps its value gets both bounds, though the comparison implies one. For any other index that starts
 * with that column, Postgres derives that bound itself and takes the pair for a narrow range. That index would look
 * far cheaper than the right one, and all that the column matches would be read and sorted.
 */
export function walkIndex({ within = {}, from, inclusive, direction, rows }: IndexWalk): string {
  const onward = `${direction === 'ASC' ? '>' : '<'}${inclusive ? '=' : ''}`;
  const names = Object.keys(from);
  const starts = Object.values(from).map((value) => `(SELECT ${value})`);
  const conditions = [
    ...Object.entries(within).map(([name, value]) => `${name} = (SELECT ${value})`),
    `(${names.join()}) ${onward} (${starts.join()})`,
    ...(names.length > 1 ? [`${names[0]} BETWEEN ${starts[0]} AND ${starts[0]}`] : []),
  ];
  const order = names.map((name) => `${name} ${direction}`).join();
  return `${conditions.join(' AND ')} ORDER BY ${order} LIMIT (SELECT ${rows})`;
}

const LARGE_PAGE_BYTES = 256 * 1024;
const MAX_WAIT_MS = 4000;
const MAX_REST_MS = 150;
/**
 * A large page takes the event loop for some milliseconds. Many at once would make every turn of the loop long, and a
 * publish needs a dozen turns. So they are loaded one at a time, for each workspace in turn. One that waits behind
 * another starts after a rest of twice that one's time, in which it is printed and other requests go on.
 */
const largePages = new FairLimiter({ total: 1, perOwner: 1 });

async function loadPage<Row>(sql: Sql, load: Load<Row>, ids: string[], bytes: number): Promise<Row[]> {
  if (ids.length === 0) return [];
  if (bytes < LARGE_PAGE_BYTES) return load(ids);
  const release = await largePages.acquire(sql.owner ?? '', 1, MAX_WAIT_MS);
  if (!release) throw new DatabaseUnavailableError('Too many large pages are waiting.');
  const start = performance.now();
  return load(ids).finally(() => {
    if (largePages.allWaiting === 0) release();
    else setTimeout(release, Math.min(2 * (performance.now() - start), MAX_REST_MS));
  });
}

interface Candidate {
  id: string;
  position: string | number;
  bytes: number;
  matches: boolean;
  nth: number;
}

// Sorted by `nth`, Postgres would sort again, and so work out `matches` for every candidate before it took the first.
const firstMatches = (candidates: string, direction: Direction): string => `
  SELECT id, position, bytes, matches, nth FROM (
    SELECT *, row_number() OVER (ORDER BY position ${direction}) AS nth FROM (${candidates}) candidates
  ) numbered WHERE nth = $window::int OR (matches AND nth < $window::int)
  ORDER BY numbered.position ${direction} LIMIT $limit::int + 1`;

/** Gives the ids of the page, their size, and where the next page starts. */
function choosePage(
  found: Candidate[],
  window: number,
  limit: number,
): { ids: string[]; bytes: number; next?: string } {
  const ids: string[] = [];
  let bytes = 0;
  let last: Candidate | undefined;
  for (const [index, row] of found.entries()) {
    bytes += row.bytes;
    if (ids.length === limit || (ids.length > 0 && bytes > LIMITS.pageBytes)) {
      last = found[index - 1];
      break;
    }
    if (row.matches) ids.push(row.id);
    if (row.nth === window) last = row;
  }
  return { ids, bytes, next: last && String(last.position) };
}

export interface PageSize {
  /** How many candidates there are at least, unless the list ends among them. More than `limit`: by default, one more. */
  window?: number;
  limit: number;
}

/** Gives the rows with these ids, in the order of the list. */
type Load<Row> = (ids: string[]) => Promise<Row[]>;

export interface PagedList<Parameters> {
  <Row>(sql: Sql, parameters: Parameters & PageSize, load: Load<Row>): Promise<RowPage<Row>>;
  scan: Statement<Parameters & PageSize, Candidate>;
}

/**
 * Declares a list. `candidates` gives up to `$window` rows with an `id`, a `position`, their size in the answer as
 * `bytes`, and whether each `matches`.
 */
export function pagedList<Parameters extends object>(direction: Direction, candidates: string): PagedList<Parameters> {
  const scan = statement<Parameters & PageSize, Candidate>(firstMatches(candidates, direction));
  async function read<Row>(sql: Sql, parameters: Parameters & PageSize, load: Load<Row>): Promise<RowPage<Row>> {
    const { limit, window = limit + 1 } = parameters;
    const { ids, bytes, next } = choosePage(await scan(sql, { ...parameters, window }), window, limit);
    return { rows: await loadPage(sql, load, ids, bytes), next };
  }
  return Object.assign(read, { scan });
}

/** Reads a whole table. `list` gives some of the rows whose ids are above `$after`, in the order of their ids. */
export async function* everyRow<Row extends { id: string }>(
  sql: Sql,
  list: Statement<{ after: string }, Row>,
): AsyncGenerator<Row> {
  for (let after: string | undefined = BEFORE_EVERY_ID; after !== undefined;) {
    const page: Row[] = await list(sql, { after });
    yield* page;
    after = page.at(-1)?.id;
  }
}

/** A query for the distinct values of an index's first column, which costs a probe for each value and not each row. */
export function distinctValues(table: string, column: string, where: string = 'true'): string {
  const first = (condition: string): string =>
    `SELECT ${column} FROM ${table} WHERE ${where} AND ${condition} ORDER BY ${column} LIMIT 1`;
  return `
    WITH RECURSIVE seen AS (
      (${first('true')}) UNION ALL SELECT later.* FROM seen, LATERAL (${first(`${column} > seen.${column}`)}) later
    ) SELECT * FROM seen`;
}
