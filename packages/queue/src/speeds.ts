export type Speed = 'quick' | 'slow';

/** A request that has been open for this long is overdue. */
export const OVERDUE_MS = 1000;

export interface OpenRequest {
  endpointId: string;
  startedAt: number;
  overdue: boolean;
}

/**
 * Judges endpoints by the requests that this worker has open. An endpoint is slow from the moment that half of them are
 * overdue, so one that starts to hang is known long before its first timeout. It is quick again when it answers in time
 * and fewer than half are overdue. One slow request among many therefore changes nothing.
 */
export class Speeds {
  /** Oldest first. */
  readonly #notYetOverdue = new Set<OpenRequest>();
  readonly #counts = new Map<string, { open: number; overdue: number }>();

  start(endpointId: string, now: number): OpenRequest {
    const request = { endpointId, startedAt: now, overdue: false };
    this.#notYetOverdue.add(request);
    this.#countsOf(endpointId).open++;
    return request;
  }

  /** Gives the endpoint's speed, if this request says anything about it. */
  end(request: OpenRequest): Speed | undefined {
    const counts = this.#countsOf(request.endpointId);
    const slow = this.#isSlow(request.endpointId);
    this.#notYetOverdue.delete(request);
    if (request.overdue) counts.overdue--;
    if (--counts.open === 0) this.#counts.delete(request.endpointId);
    return slow ? 'slow' : request.overdue ? undefined : 'quick';
  }

  /** Gives the endpoints that are slow, among those of which a request has become overdue since the last call. */
  findNewlySlow(now: number): string[] {
    const endpointIds = new Set<string>();
    for (const request of this.#notYetOverdue) {
      if (now - request.startedAt < OVERDUE_MS) break;
      this.#notYetOverdue.delete(request);
      request.overdue = true;
      this.#countsOf(request.endpointId).overdue++;
      endpointIds.add(request.endpointId);
    }
    return [...endpointIds].filter((id) => this.#isSlow(id));
  }

  #isSlow(endpointId: string): boolean {
    const { open, overdue } = this.#countsOf(endpointId);
    return overdue * 2 >= open;
  }

  #countsOf(endpointId: string): { open: number; overdue: number } {
    const counts = this.#counts.get(endpointId) ?? { open: 0, overdue: 0 };
    this.#counts.set(endpointId, counts);
    return counts;
  }
}
