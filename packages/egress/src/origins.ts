import type { Socket } from 'node:net';
import { originOf } from '@hookline/contract';
import { awaitLoopTurn, FairLimiter, type Release } from '@hookline/runtime';
import { LRUCache } from 'lru-cache';
import { isSecure } from './schemes.ts';
import { guessContextMs, prepareContext, type TlsIdentity } from './tls-identity.ts';

/** Where a request goes, and on whose behalf. Requests share a socket if their origin and identity are the same. */
export interface Target {
  workspaceKey: number;
  url: URL;
  identity?: TlsIdentity;
}

/** Permission to start one request. */
export interface Turn {
  /** What it will take of the event loop, with any connection that it has to open. */
  bookedMs: number;
  /** Call it as soon as the request has ended: until then it counts as needing a socket. A second call does nothing. */
  end: Release;
}

// What these take of the event loop, at the least. Handshakes differ too much for that, and are measured.
const REQUEST_MS = 0.1;
/** A pass must be able to start all that a worker takes in one step. The rest would grow stale, and be read again. */
const WARM_REQUEST_MS = 0.03;
const CONNECT_MS = 0.6;
const BYTES_PER_MS = 500_000;
const FIRST_HANDSHAKE_MS = 2;
/** Nobody starts while the loop is booked, so costlier handshakes keep their distance from each other instead. */
const MOST_BOOKED_MS = 16;
/** As a multiple of what one takes, which leaves some of the loop to others. */
const COSTLY_DISTANCE = 1.5;
const MAX_COSTLY_WAIT_MS = 60_000;

interface Counts {
  sockets: number;
  requests: number;
  /** Connections that a turn has booked, and that nobody has opened yet. */
  booked: number;
}

/** Counts the sockets to each origin and the requests that want one, to tell whether a request will have to connect. */
export class Origins {
  readonly #counts = new Map<string, Counts>();
  /** What the latest handshake with each origin took. */
  readonly #handshakeMs = new LRUCache<string, number>({ max: 10_000 });
  readonly #costly = new FairLimiter({ total: 1, perOwner: 1 });

  /** Waits until the workspace may start a request with so many bytes. */
  async awaitTurn(target: Target, bytes: number, { isWarm = false } = {}): Promise<Turn> {
    const name = nameOf(target);
    const ownMs = (isWarm ? WARM_REQUEST_MS : REQUEST_MS) + bytes / BYTES_PER_MS;
    const { sockets = 0, requests = 0 } = this.#counts.get(name) ?? {};
    // A warm endpoint's sockets will probably be free again by its turn.
    const findsSocket = sockets > (isWarm ? 0 : requests);
    let [bookedMs, connects, hasEnded] = [0, false, false];
    await awaitLoopTurn(target.workspaceKey, {
      isWarm,
      guessedMs: ownMs + (findsSocket ? 0 : this.#guessConnecting(target)),
      expectedMs: () => {
        const counts = this.#count(name, 'requests', 1);
        connects = counts.requests > counts.sockets;
        if (connects) counts.booked++;
        return (bookedMs = ownMs + (connects ? this.#prepareConnecting(target) : 0));
      },
    });
    if (connects && this.#isCostly(target)) await this.#awaitDistance(target);
    const end = (): void => {
      if (!hasEnded) this.#count(name, 'requests', -1);
      hasEnded = true;
    };
    return { bookedMs, end };
  }

  /** A connection that no turn has booked takes its own: one to a token server, or to another of Kafka's brokers. */
  async awaitConnecting(target: Target): Promise<void> {
    const counts = this.#counts.get(nameOf(target));
    if (counts?.booked) {
      counts.booked--;
      return;
    }
    await awaitLoopTurn(target.workspaceKey, {
      guessedMs: this.#guessConnecting(target),
      expectedMs: () => this.#prepareConnecting(target),
      isUnderWay: true,
    });
  }

  opened(target: Target, socket: Socket): void {
    const name = nameOf(target);
    this.#count(name, 'sockets', 1);
    socket.once('close', () => this.#count(name, 'sockets', -1));
  }

  endedHandshake(target: Target, ms: number): void {
    this.#handshakeMs.set(nameOf(target), ms);
  }

  #handshakeMsOf(target: Target): number {
    return isSecure(target.url) ? (this.#handshakeMs.get(nameOf(target)) ?? FIRST_HANDSHAKE_MS) : 0;
  }

  #isCostly(target: Target): boolean {
    return this.#handshakeMsOf(target) > MOST_BOOKED_MS;
  }

  async #awaitDistance(target: Target): Promise<void> {
    const release = await this.#costly.acquire(target.workspaceKey, 1, MAX_COSTLY_WAIT_MS);
    if (release) setTimeout(release, this.#handshakeMsOf(target) * COSTLY_DISTANCE);
  }

  #guessConnecting(target: Target): number {
    return this.#connectingMs(target) + (target.identity && isSecure(target.url) ? guessContextMs(target.identity) : 0);
  }

  #prepareConnecting(target: Target): number {
    if (target.identity && isSecure(target.url)) prepareContext(target.identity);
    return this.#connectingMs(target);
  }

  #connectingMs(target: Target): number {
    return this.#isCostly(target) ? 0 : CONNECT_MS + this.#handshakeMsOf(target);
  }

  #count(name: string, what: 'sockets' | 'requests', change: number): Counts {
    const counts = this.#counts.get(name) ?? { sockets: 0, requests: 0, booked: 0 };
    counts[what] += change;
    counts.booked = Math.min(counts.booked, counts.requests);
    if (counts.sockets + counts.requests === 0) this.#counts.delete(name);
    else this.#counts.set(name, counts);
    return counts;
  }
}

const nameOf = ({ url, identity }: Target): string => (identity?.name ?? '') + originOf(url);
