// New work starts in turn, by how much of the event loop's time each owner has had.
//
// Counting starts is not enough, since one request costs 0.2 ms, and another needs a handshake that signs for 7 ms. That
// time is spent later, inside Node, when the server answers. So whoever starts work *books* the time that it will take, and
// nothing more starts until that time has passed. The next start goes to the owner that will then have used least. An owner
// that has been away comes back level with the others: it waits for about one booking, and has saved up nothing.
//
// Book too little rather than too much. Too little makes a pass of the loop longer, but too much leaves the loop idle while work waits.
// And when passes do grow long, for whatever reason, less costly work starts in each, since a delivery needs about ten passes.
import type { Owner } from './fair-queue.ts';

export interface Work {
  /** What it is ranked by while it waits. */
  guessedMs: number;
  /** Asked when its turn has come. It may prepare the work, and the time that this takes counts too. */
  expectedMs(): number;
  /** A step of work that has a timeout running goes before what the same owner has yet to start. */
  isUnderWay?: boolean;
  /** Its like has just succeeded. Thousands of newcomers would each have a turn before its owner's next, so some room is kept for it. */
  isWarm?: boolean;
}

interface Start {
  work: Work;
  go: () => void;
}

interface Account {
  usedMs: number;
  waiting: Start[];
}

/** How far ahead the loop may be booked. Light work starts in groups of this size. */
const AHEAD_MS = 8;
const LIGHT_MS = 0.25;
/** The same for other work. It starts from this, and follows the length of the loop's passes. */
const LEAST_AHEAD_MS = 1;
const WANTED_PASS_MS = 16;
/** How much warm work may start out of turn after each start in turn. Without a bound, it would keep the loop booked for good. */
const KEPT_MS = 2;

const accounts = new Map<Owner, Account>();
const holds = new Map<Owner, number>();
let level = 0;
let bookedUntil = 0;
let aheadMs = LEAST_AHEAD_MS;
let keptMs = KEPT_MS;
let servedAt = 0;
let timer: NodeJS.Timeout | undefined;

const hasRoomFor = ({ guessedMs }: Work, now: number): boolean =>
  bookedUntil - now <= (guessedMs <= LIGHT_MS ? AHEAD_MS : aheadMs);

function book(account: Account, { work, go }: Start, now: number): number {
  const ms = work.expectedMs() + performance.now() - now;
  account.usedMs += ms;
  bookedUntil = Math.max(bookedUntil, now) + ms;
  go();
  return ms;
}

const nextOf = ({ waiting }: Account): Work => (waiting[0] as Start).work;
const afterNext = (account: Account): number => account.usedMs + nextOf(account).guessedMs;

function leastUsed({ onlyWarm = false } = {}): Account | undefined {
  let least: Account | undefined;
  for (const [owner, account] of accounts) {
    if (account.waiting.length === 0 && account.usedMs <= level) accounts.delete(owner);
    if (account.waiting.length === 0 || holds.has(owner) || (onlyWarm && !nextOf(account).isWarm)) continue;
    if (!least || afterNext(account) < afterNext(least)) least = account;
  }
  return least;
}

function serveWarm(): void {
  while (keptMs > 0) {
    const next = leastUsed({ onlyWarm: true });
    if (!next) break;
    keptMs -= book(next, next.waiting.shift() as Start, performance.now());
  }
  timer?.refresh();
}

function serve(): void {
  const now = performance.now();
  const change = Math.min(WANTED_PASS_MS / (now - servedAt), 1.25);
  aheadMs = Math.min(Math.max(aheadMs * change, LEAST_AHEAD_MS), AHEAD_MS);
  servedAt = now;
  for (let next = leastUsed(); next; next = leastUsed()) {
    if (!hasRoomFor(nextOf(next), now)) return serveWarm();
    level = Math.max(level, next.usedMs);
    const ms = book(next, next.waiting.shift() as Start, performance.now());
    // Without this, a stream of newcomers would keep the level where it is, and all go before an owner that is above it.
    level += ms / accounts.size;
    keptMs = KEPT_MS;
  }
  if ([...holds.keys()].some((owner) => accounts.get(owner)?.waiting.length)) return void timer?.refresh();
  accounts.clear();
  aheadMs = LEAST_AHEAD_MS;
  timer = undefined;
}

/** Resolves when the owner may start the work. On a loop with room, that is at once. */
export function awaitLoopTurn(owner: Owner, work: Work): Promise<void> {
  return new Promise((go) => {
    const now = performance.now();
    const account = accounts.get(owner) ?? { usedMs: level, waiting: [] };
    if (!timer && !holds.has(owner) && hasRoomFor(work, now)) return void book(account, { work, go }, now);
    if (account.waiting.length === 0) account.usedMs = Math.max(account.usedMs, level);
    account.waiting[work.isUnderWay ? 'unshift' : 'push']({ work, go });
    accounts.set(owner, account);
    if (!timer) servedAt = now;
    timer ??= setTimeout(serve, 1);
  });
}

/** Counts time that the owner's work has taken beyond what it booked. That matters only while others wait. */
export function chargeLoopTime(owner: Owner, ms: number): void {
  const account = accounts.get(owner);
  if (account) account.usedMs += ms;
}

/** The owner starts nothing until the result has been called, once. */
export function holdStarts(owner: Owner): () => void {
  holds.set(owner, (holds.get(owner) ?? 0) + 1);
  return () => {
    const left = (holds.get(owner) ?? 0) - 1;
    if (left > 0) holds.set(owner, left);
    else holds.delete(owner);
  };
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
