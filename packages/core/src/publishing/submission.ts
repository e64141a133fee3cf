import { ApiError, LIMITS } from '@hookline/contract';
import { storePayload, type EventInsert, type StoredPayload } from '@hookline/db';
import { groupBy, inSlices, type Sliced } from '@hookline/runtime';
import type { Snapshot } from './snapshots.ts';
import { fanOut, type FanOut } from './fan-out.ts';

/** An event as it was asked for. */
export interface Draft extends Omit<EventInsert, 'id' | 'position' | 'deliveryCount' | keyof StoredPayload> {
  data: Buffer;
  /** Starts a message about this event: `events[3].` in a batch. */
  field: string;
  /** The catalogue's objection. It does not apply to a repeat of an event that was accepted under an earlier one. */
  refusal?: ApiError;
}

export const sizeOf = ({ data, dataBefore }: Draft): number => data.length + (dataBefore?.length ?? 0);

// Weights are bytes. Writing a row costs about as much as this many more.
const EVENT_WEIGHT = 2048;
const DELIVERY_WEIGHT = 1024;

/** The events of one request, which are stored all together or not at all, and the endpoints that each goes to. */
export class Submission {
  readonly workspaceKeys: number[];
  readonly #byWorkspace: Map<number, Draft[]>;
  readonly #matched = new Map<number, Map<Draft, FanOut>>();
  readonly #snapshots = new Map<number, Snapshot>();
  /** The latest matching of each workspace, which may still be under way. */
  readonly #matching = new Map<number, { version: number | undefined; done: Promise<void> }>();
  readonly #deliveries = new Map<number, number>();
  readonly #payloads = new Map<Draft, StoredPayload>();
  #allDeliveries = 0;

  constructor(readonly drafts: Draft[]) {
    this.#byWorkspace = groupBy(drafts, (draft) => draft.workspaceKey);
    this.workspaceKeys = [...this.#byWorkspace.keys()];
  }

  /** What it costs to write. */
  get weight(): number {
    let weight = 0;
    for (const draft of this.drafts)
      weight += sizeOf(draft) + EVENT_WEIGHT + (this.fanOutOf(draft)?.endpoints.length ?? 0) * DELIVERY_WEIGHT;
    return weight;
  }

  /** The version that the workspace's events were matched by. */
  versionOf(workspaceKey: number): number | undefined {
    return this.#snapshots.get(workspaceKey)?.version;
  }

  /** Nothing if the event's workspace has been deleted. */
  fanOutOf(draft: Draft): FanOut | undefined {
    return this.#matched.get(draft.workspaceKey)?.get(draft);
  }

  /** Of an event that has been matched. */
  payloadOf(draft: Draft): StoredPayload {
    return this.#payloads.get(draft) as StoredPayload;
  }

  /** Matches one workspace's events to its endpoints, unless that has been done, or begun, for this version. */
  match(workspaceKey: number, snapshot: Snapshot | undefined): Promise<void> {
    const latest = this.#matching.get(workspaceKey);
    if (latest && latest.version === snapshot?.version) return latest.done;
    const match = (): Promise<void> => this.#match(workspaceKey, snapshot);
    const done = latest ? latest.done.then(match) : match();
    this.#matching.set(workspaceKey, { version: snapshot?.version, done });
    return done;
  }

  async #match(workspaceKey: number, snapshot: Snapshot | undefined): Promise<void> {
    if (!snapshot) {
      this.#snapshots.delete(workspaceKey);
      this.#matched.delete(workspaceKey);
      return;
    }
    const drafts = this.#byWorkspace.get(workspaceKey) ?? [];
    this.#matched.set(workspaceKey, await inSlices(snapshot.id, this.#prepare(snapshot, drafts)));
    this.#snapshots.set(workspaceKey, snapshot);
  }

  *#prepare(snapshot: Snapshot, drafts: Draft[]): Sliced<Map<Draft, FanOut>> {
    for (const draft of drafts) {
      if (!this.#payloads.has(draft)) this.#payloads.set(draft, storePayload(draft.data));
      yield;
    }
    return yield* fanOut(snapshot, drafts, (deliveries) => this.#count(snapshot.key, deliveries));
  }

  #count(workspaceKey: number, deliveries: number): void {
    this.#allDeliveries += deliveries - (this.#deliveries.get(workspaceKey) ?? 0);
    this.#deliveries.set(workspaceKey, deliveries);
    if (this.#allDeliveries > LIMITS.batchDeliveries) {
      throw new ApiError(
        'PAYLOAD_TOO_LARGE',
        `events: they would make more than ${LIMITS.batchDeliveries} deliveries; split the batch.`,
      );
    }
  }
}
