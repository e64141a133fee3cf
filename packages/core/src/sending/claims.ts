// A worker claims a delivery in the same statement that reads it, if it may go. That is when the attempt starts: whatever
// has stopped the delivery before is seen, and whatever stops it afterwards sees the claim and leaves the row in place.
// Postgres decides this, since Redis may have lost the job's lock. A claim lapses unless its worker renews it.
import { randomBytes } from 'node:crypto';
import {
  FORMATS_REVISION,
  isUnavailable,
  statement,
  WITHOUT_WAITING_FOR_DISK,
  withPayload,
  type StoredPayload,
} from '@hookline/db';
import { Batcher, throttledWarning } from '@hookline/runtime';
import type { Context } from '../context.ts';
import { FormatCache, type Formats } from '../formats/format-cache.ts';
import { HOLD, IS_HELD, type Hold } from '../owed/holds.ts';
import type { Moved } from '../owed/outcomes.ts';
import { GOES_AT_ONCE, IN_FLIGHT, type PendingState } from '../owed/states.ts';
import { CLAIMED_PLACE, NEXT_IN_LINE } from './ordering.ts';
import { outlastOutage } from './outlast-outage.ts';
import { RECIPIENT_REVISION, Recipients, type Recipient } from './recipients.ts';

/** What a worker needs in order to decide on, and make, an attempt. */
export interface DueDelivery extends PendingState, StoredPayload {
  id: string;
  workspaceKey: number;
  /** That of its recipient at this moment. */
  revision: string | null;
  /** That of the operator's formats at this moment. Null if there are none. */
  formatsRevision: string | null;
  endpointId: string;
  eventId: string;
  eventCreatedAt: Date;
  eventResourceId: string | null;
  eventIdempotencyKey: string | null;
  eventOrderingKey: string | null;
  eventTraceparent: string | null;
  /** Null unless it is claimed, and small or read again. */
  data: Buffer | null;
  dataBefore: Buffer | null;
  dataBytes: number;
  dueAt: Date;
  hold: Hold | null;
  claimed: boolean;
  /** It is claimed, or still has an earlier claim of this worker's, which must then be given up. */
  isOurs: boolean;
  /** Set if this attempt is that recovery's. */
  recoveryId: string | null;
  paced: boolean;
  /** Of the delivery behind it in its line. */
  nextId: string | null;
}

export interface Loaded {
  delivery: DueDelivery;
  /** Missing if the endpoint or its workspace has been deleted. */
  recipient: Recipient | undefined;
  formats: Formats;
}

type Read = Omit<Loaded, 'recipient'>;

const CLAIM_SECONDS = 10;
const CLAIM_ENDS = `now() + interval '${CLAIM_SECONDS} seconds'`;
const RENEW_MS = (CLAIM_SECONDS * 1000) / 4;
const GROUP_SIZE = 256;
/** A delivery waits for all the payloads that are read with its own. */
const GROUP_BYTES = 4 * 1024 * 1024;
/** A larger payload is read only once its delivery has a slot, so that the gate bounds the bytes in memory. */
const SMALL_BYTES = GROUP_BYTES / GROUP_SIZE;
/**
 * Those that are read again start together, right afterwards, so their group is also measured in their time on the event
 * loop. Many costly ones at once would undo the turns that they have waited for. And if light ones went in small groups too,
 * a worker that has once fallen behind would never catch up.
 */
const GROUP_MS = 64;

const WITH_PAYLOAD = `o.claimed AND ($anySize OR o.data_bytes <= ${SMALL_BYTES})`;

// A claim that a crash of Postgres loses costs a repeat at worst, so it does not wait for the disk.
const claim = statement<{ ids: string[]; worker: string; now: Date; anySize: boolean }, DueDelivery>(
  `WITH judged AS MATERIALIZED (
     SELECT *, hold IS NULL AND goes_at <= $now AND (claimed_by = $worker OR NOT ${IN_FLIGHT}) IS TRUE AS claimed FROM (
       SELECT *, ${HOLD} AS hold, least(due_at, CASE WHEN ${GOES_AT_ONCE} THEN $now::timestamptz END) AS goes_at
       FROM (SELECT * FROM owed WHERE id = ANY($ids::uuid[]) FOR NO KEY UPDATE SKIP LOCKED) o OFFSET 0
     ) o
   ), marked AS (
     UPDATE owed o SET claimed_by = $worker, claimed_until = ${CLAIM_ENDS}, place = ${CLAIMED_PLACE}
     WHERE id = ANY(ARRAY(SELECT id FROM judged WHERE claimed)) AND ${WITHOUT_WAITING_FOR_DISK}
   )
   SELECT o.id, o.workspace_key, o.endpoint_id, o.event_id, o.event_type, o.event_sequence, o.data_bytes, o.origin,
          o.attempt_count, o.reconcile_round, o.goes_at AS due_at, o.hold, o.claimed,
          o.claimed OR (o.claimed_by = $worker) IS TRUE AS is_ours,
          CASE WHEN o.claimed THEN ${NEXT_IN_LINE} END AS next_id,
          CASE WHEN o.released_by = 'recovery' THEN o.recovery_id END AS recovery_id,
          CASE WHEN o.released_by = 'recovery' THEN (SELECT rate_per_second FROM recoveries WHERE id = o.recovery_id) END
            IS NOT NULL AS paced,
          event.created_at AS event_created_at, event.resource_id AS event_resource_id,
          event.idempotency_key AS event_idempotency_key, event.traceparent AS event_traceparent,
          event.ordering_key AS event_ordering_key,
          CASE WHEN ${WITH_PAYLOAD} THEN event.data END AS data, event.inflated_bytes,
          CASE WHEN ${WITH_PAYLOAD} THEN event.data_before END AS data_before,
          ${FORMATS_REVISION} AS formats_revision,
          ${RECIPIENT_REVISION} AS revision
   FROM judged o, LATERAL (SELECT * FROM events WHERE id = o.event_id LIMIT 1) event`,
  'prepared',
);

const listPending = statement<{ ids: string[]; now: Date }, { id: string; held: boolean }>(
  `SELECT id, ${IS_HELD} AS held FROM owed o WHERE id = ANY($ids::uuid[])`,
  'prepared',
);

const renew = statement<{ ids: string[]; worker: string }>(
  `UPDATE owed SET claimed_until = ${CLAIM_ENDS} WHERE claimed_by = $worker AND ${WITHOUT_WAITING_FOR_DISK}
     AND id = ANY(ARRAY(SELECT id FROM owed WHERE id = ANY($ids::uuid[]) FOR NO KEY UPDATE SKIP LOCKED))`,
);

// A claim on a row that is locked stays until this worker reads the row again, or until it lapses.
const giveUpClaims = statement<{ ids: string[]; worker: string }, Moved>(
  `UPDATE owed SET claimed_by = NULL, claimed_until = NULL, place = event_sequence
   WHERE claimed_by = $worker AND ${WITHOUT_WAITING_FOR_DISK}
     AND id = ANY(ARRAY(SELECT id FROM owed WHERE id = ANY($ids::uuid[]) FOR NO KEY UPDATE SKIP LOCKED))
   RETURNING id, ordering_key`,
  'prepared',
);

/** Gives the row of each id, in the order of the ids. */
function inOrderOf<Row extends { id: string }>(ids: string[], rows: Row[]): (Row | undefined)[] {
  const byId = new Map(rows.map((row) => [row.id, row]));
  return ids.map((id) => byId.get(id));
}

/** One worker's claims. It reads deliveries in groups, each with its recipient and the formats as of that very moment. */
export class Claims {
  readonly worker = randomBytes(6).toString('hex');
  /** When each was made. */
  readonly #claimed = new Map<string, number>();
  readonly #small: Batcher<string, Read | undefined>;
  readonly #again: Batcher<{ delivery: DueDelivery; bookedMs: number }, Read | undefined>;
  readonly #recipients: Recipients;
  readonly #looking: Batcher<string, { held: boolean } | undefined>;
  readonly #releasing: Batcher<string, Moved | undefined>;
  readonly #renewal: NodeJS.Timeout;

  constructor(context: Context, giveUp: AbortSignal) {
    const { db, clock } = context;
    const { worker } = this;
    const formatCache = new FormatCache();
    const warn = throttledWarning(context.logger, 'Postgres does not answer; deliveries wait');
    const persist = <Result>(work: () => Promise<Result>): Promise<Result> => outlastOutage(work, warn, giveUp);
    this.#recipients = new Recipients(context, persist);

    const read = async (ids: string[], { anySize = false } = {}): Promise<(Read | undefined)[]> => {
      const rows = await claim(db, { ids, worker, now: clock.now(), anySize });
      if (!rows[0]) return ids.map(() => undefined);
      for (const { id, isOurs } of rows) if (isOurs) this.#claimed.set(id, performance.now());
      const formats = await formatCache.get(db, rows[0].formatsRevision);
      return inOrderOf(ids, rows).map((delivery) => delivery && { delivery: withPayload(delivery), formats });
    };
    const batcher = <Result>(maxWeight: number, run: (ids: string[]) => Promise<Result[]>): Batcher<string, Result> =>
      new Batcher({
        run: (ids) => persist(() => run(ids)),
        maxWeight,
        mayBeOneItem: (error) => !isUnavailable(error),
      });
    this.#small = batcher(GROUP_SIZE, read);
    this.#again = new Batcher({
      run(group) {
        const ids = group.map(({ delivery }) => delivery.id);
        return persist(() => read(ids, { anySize: true }));
      },
      maxWeight: GROUP_BYTES,
      weigh: ({ delivery, bookedMs }) => Math.max(delivery.dataBytes, SMALL_BYTES, (bookedMs / GROUP_MS) * GROUP_BYTES),
      ownerOf: ({ delivery }) => delivery.workspaceKey,
      mayBeOneItem: (error) => !isUnavailable(error),
    });
    this.#looking = batcher(GROUP_SIZE, async (ids) =>
      inOrderOf(ids, await listPending(db, { ids, now: clock.now() })),
    );
    this.#releasing = batcher(GROUP_SIZE, async (ids) => inOrderOf(ids, await giveUpClaims(db, { ids, worker })));
    // One missed renewal does no harm, and recording the attempt reports a longer outage.
    this.#renewal = setInterval(() => {
      const ids = [...this.#claimed].flatMap(([id, madeAt]) => (performance.now() - madeAt > RENEW_MS ? id : []));
      if (ids.length > 0) renew(db, { ids, worker }).catch(() => {});
    }, RENEW_MS);
  }

  /** With its payload if that is small. Nothing if the row is locked, or the delivery has ended. */
  async take(id: string): Promise<Loaded | undefined> {
    return this.#withRecipient(await this.#small.add(id));
  }

  /** Again, and with its payload. `bookedMs` is that of its turn. */
  async retake(delivery: DueDelivery, bookedMs: number): Promise<Loaded | undefined> {
    return this.#withRecipient(await this.#again.add({ delivery, bookedMs }));
  }

  async #withRecipient(read: Read | undefined): Promise<Loaded | undefined> {
    return (
      read && { delivery: read.delivery, formats: read.formats, recipient: await this.#recipients.get(read.delivery) }
    );
  }

  /** Claims nothing. Gives nothing if the delivery has ended. */
  look(id: string): Promise<{ held: boolean } | undefined> {
    return this.#looking.add(id);
  }

  /** Recording the attempt has ended the claim. */
  forget(id: string): void {
    this.#claimed.delete(id);
  }

  /** Gives up the claim, if it still has one: no attempt was made after all. */
  release(id: string): Promise<Moved | undefined> | undefined {
    return this.#claimed.delete(id) ? this.#releasing.add(id) : undefined;
  }

  close(): void {
    clearInterval(this.#renewal);
  }
}
