// New work starts in turn, by how much of the event loop's time each owner has had.
//
// Counting starts is not enough, since one request costs 0.2 ms, and another needs a handshake that signs for 7 ms. That
// time is spent later, inside Node, when the server answers. So whoever starts work *books* the time that it will take, and
// nothing more starts until that time has passed. The next start goes to the owner that will then have used least. An owner
// that has been away comes back level with the others: it waits for about one booking, and has saved up nothing.
//
// Book too little rather than too much. Too little makes a pass of the loop longer, but too much leaves the loop idle while work waits.
import type { Owner } from './fair-queue.ts';

interface Start {
  /** Asked when its turn has come. It may prepare the work, and the time that this takes counts too. */
  expectedMs(): number;
  go(): void;
}

interface Account {
  usedMs: number;
  /** Its latest booking, which the next is taken to equal. */
  latestMs: number;
  waiting: Start[];
}

/** How far ahead the loop may be booked. Light work starts in groups of this size. */
const AHEAD_MS = 8;

const accounts = new Map<Owner, Account>();
let level = 0;
let bookedUntil = 0;
let timer: NodeJS.Timeout | undefined;

function book(account: Account, start: Start, now: number): void {
  const ms = start.expectedMs() + performance.now() - now;
  account.usedMs += ms;
  account.latestMs = ms;
  bookedUntil = Math.max(bookedUntil, now) + ms;
  start.go();
}

const afterNext = ({ usedMs, latestMs }: Account): number => usedMs + latestMs;

function leastUsed(): Account | undefined {
  let least: Account | undefined;
  for (const [owner, account] of accounts) {
    if (account.waiting.length === 0 && account.usedMs <= level) accounts.delete(owner);
    if (account.waiting.length > 0 && (!least || afterNext(account) < afterNext(least))) least = account;
  }
  return least;
}

function serve(): void {
  const until = performance.now() + AHEAD_MS;
  for (let next = leastUsed(); next; next = leastUsed()) {
    if (bookedUntil > until) return void timer?.refresh();
    level = Math.max(level, next.usedMs);
    book(next, next.waiting.shift() as Start, performance.now());
    // Without this, a stream of newcomers would keep the level where it is, and all go before an owner that is above it.
    level += next.latestMs / accounts.size;
  }
  accounts.clear();
  timer = undefined;
}

/**
 * Resolves when the owner may start work that will take `expectedMs` of the loop. On a loop with room, that is at once.
 * A step of work that `isUnderWay` has a timeout running, so it goes before what the same owner has yet to start.
 */
export function awaitLoopTurn(owner: Owner, expectedMs: () => number, { isUnderWay = false } = {}): Promise<void> {
  return new Promise((go) => {
    const now = performance.now();
    const account = accounts.get(owner) ?? { usedMs: level, latestMs: 0, waiting: [] };
    if (!timer && bookedUntil - now <= AHEAD_MS) return book(account, { expectedMs, go }, now);
    if (account.waiting.length === 0) account.usedMs = Math.max(account.usedMs, level);
    account.waiting[isUnderWay ? 'unshift' : 'push']({ expectedMs, go });
    accounts.set(owner, account);
    timer ??= setTimeout(serve, 1);
  });
}

/** Counts time that the owner's work has taken beyond what it booked. That matters only while others wait. */
export function chargeLoopTime(owner: Owner, ms: number): void {
  const account = accounts.get(owner);
  if (account) account.usedMs += ms;
}

/** Gives a function that tells how long this thread has computed since. Time in which another process had the core does not count. */
export function startComputing(): () => number {
  const [start, usage] = [performance.now(), process.cpuUsage()];
  return () => {
    // This is of all the process's threads.
    const { user, system } = process.cpuUsage(usage);
    return Math.min(performance.now() - start, (user + system) / 1000);
  };
}
