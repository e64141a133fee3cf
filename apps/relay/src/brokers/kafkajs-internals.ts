// Two faults of kafkajs for which it has no option, so private methods are wrapped. Tests hold each to kafkajs's own code.
import { createRequire } from 'node:module';

interface FetchedPartition {
  abortedTransactions: { producerId: string; firstOffset: string }[];
  messages: {
    offset: string;
    isControlRecord: boolean;
    batchContext?: { producerId: string; inTransaction: boolean };
  }[];
}

type Fetch = (...args: unknown[]) => Promise<{ responses: { partitions: FetchedPartition[] }[] }>;

const load = createRequire(import.meta.url);

/** Marks aborted messages as control records, which kafkajs passes over while it still moves the offset on. */
function hideAborted(partition: FetchedPartition): void {
  const latestFirst = (partition.abortedTransactions ?? []).toSorted((a, b) =>
    Number(BigInt(b.firstOffset) - BigInt(a.firstOffset)),
  );
  const aborting = new Set<string | undefined>();
  for (const message of partition.messages) {
    for (
      let next = latestFirst.at(-1);
      next && BigInt(next.firstOffset) <= BigInt(message.offset);
      next = latestFirst.at(-1)
    )
      aborting.add(latestFirst.pop()?.producerId);
    const { producerId, inTransaction } = message.batchContext ?? {};
    // A producer has one transaction open at a time, so its next marker ends that one.
    if (message.isControlRecord) aborting.delete(producerId);
    else if (inTransaction && aborting.has(producerId)) message.isControlRecord = true;
  }
  partition.abortedTransactions = [];
}

/**
 * kafkajs takes a fetch's aborted transactions to be in the order in which they began, but Kafka lists them in the order
 * in which they ended. Where those of two producers overlap, it would hand on messages that were rolled back.
 */
export function hideAbortedMessages(): void {
  const { prototype } = load('kafkajs/src/broker') as { prototype: { fetch: Fetch } };
  const { fetch } = prototype;
  prototype.fetch = async function (this: unknown, ...args) {
    const answer = await fetch.apply(this, args);
    for (const partition of answer.responses.flatMap(({ partitions }) => partitions)) hideAborted(partition);
    return answer;
  };
}

/** Each idle connection would look at its empty queue of requests every millisecond. Adding a request sets the timer again. */
export function stopIdleTimers(): void {
  type Queue = { pending: unknown[]; scheduleCheckPendingRequests: () => void };
  const { prototype } = load('kafkajs/src/network/requestQueue') as { prototype: Queue };
  const { scheduleCheckPendingRequests: schedule } = prototype;
  prototype.scheduleCheckPendingRequests = function (this: Queue) {
    if (this.pending.length > 0) schedule.call(this);
  };
}
