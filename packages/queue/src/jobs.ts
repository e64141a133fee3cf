import type { JobsOptions } from 'bullmq';

/** A pending delivery, as much of it as its job needs. */
export interface Scheduled {
  id: string;
  workspaceId: string;
  endpointId: string;
  eventId: string;
  eventType: string;
  dataBytes: number;
  nextAttemptAt: Date;
  /** It does not wait for that time, which only gives its place in the backlog. */
  goesAtOnce?: boolean;
  /** It needs no job until something wakes it. */
  held: boolean;
}

/** Ids and a size: never a payload or a secret. */
export interface JobData {
  workspace_id: string;
  endpoint_id: string;
  event_id: string;
  event_type: string;
  bytes: number;
}

// The row counts attempts, so BullMQ must never give up. The backoff strategy is in consumer.ts.
export const JOB_OPTIONS: JobsOptions = { attempts: 2 ** 31 - 1, backoff: { type: 'stored' }, stackTraceLimit: 0 };

/** When a delivery is due, and how long that is from now, both by the caller's clock. */
export type Due = [dueAt: number, waitMs: number];

/** A job, as the gate's script takes it. */
export type Offer = [entry: string, workspaceId: string, ...due: Due, name: string, data: string, evenIfFull: boolean];

export function dueOf({ nextAttemptAt, goesAtOnce }: Pick<Scheduled, 'nextAttemptAt' | 'goesAtOnce'>, now: Date): Due {
  return [nextAttemptAt.getTime(), goesAtOnce ? 0 : nextAttemptAt.getTime() - now.getTime()];
}

export function dataOf(delivery: Scheduled): JobData {
  return {
    workspace_id: delivery.workspaceId,
    endpoint_id: delivery.endpointId,
    event_id: delivery.eventId,
    event_type: delivery.eventType,
    bytes: delivery.dataBytes,
  };
}

/** How a job is written in a waiting list. */
export function entryOf(id: string, data: JobData): string {
  return `${data.endpoint_id} ${Math.floor(data.bytes / 1024)} ${id}`;
}

/** Of an entry, or of a slot, which starts with its entry. */
export function endpointOf(entry: string): string {
  return entry.slice(0, entry.indexOf(' '));
}

export function offerOf(id: string, data: JobData, due: Due, evenIfFull: boolean = false): Offer {
  return [entryOf(id, data), data.workspace_id, ...due, data.event_type, JSON.stringify(data), evenIfFull];
}
