import { DEFAULT_MAX_CONCURRENCY } from '@hookline/contract';
import { JOB_OPTIONS, type Due, type Offer } from './jobs.ts';
import type { Speed } from './speeds.ts';

export interface EndpointLimits {
  id: string;
  maxConcurrency: number;
  rateLimitPerSecond: number | null;
}

/** What one run of the script is to do. */
export interface GateRequest {
  limits?: EndpointLimits;
  offer?: Offer[];
  /** The ids of jobs that are no longer needed. */
  remove?: string[];
  /** The entry of a job whose delivery is held. */
  removeUnlessListed?: string;
  /** An entry whose reserved slot is not needed. */
  cancelReservation?: string;
  /** A slot: an entry, a space and a token that no other holder uses. */
  acquire?: string;
  renew?: string[];
  /** A slot whose request has started. Only a rate limit needs to know. */
  started?: string;
  release?: string;
  speed?: [endpointId: string, speed: Speed];
  /** Endpoints of which any pending delivery may lack a job. */
  bookmarkStart?: string[];
  leaseRefills?: true;
  finishRefill?: [endpointId: string, lease: string, rest: [...Due, id: string] | undefined][];
  /** A worker, as `<id> <concurrency>`. */
  heartbeat?: string;
  retire?: string;
}

const JOB_OPTIONS_JSON = JSON.stringify(JOB_OPTIONS);

/** The script's input: each field of the requests as one list, which is left out if it would be empty. */
export function mergeRequests(requests: GateRequest[]): object {
  const lists: Record<string, unknown[]> = {};
  const limitsById = new Map<string, unknown>();
  const speeds = new Map<string, Speed>();
  const merged: Record<string, unknown> = { defaultLimit: DEFAULT_MAX_CONCURRENCY, jobOptions: JOB_OPTIONS_JSON };
  for (const request of requests) {
    for (const field in request) {
      const value = request[field as keyof GateRequest];
      if (value === undefined) continue;
      if (field === 'limits') {
        const { id, maxConcurrency, rateLimitPerSecond } = value as EndpointLimits;
        limitsById.set(id, [id, maxConcurrency, rateLimitPerSecond ?? 0]);
      } else if (field === 'speed') speeds.set(...(value as [string, Speed]));
      else if (field === 'heartbeat' || field === 'retire' || field === 'leaseRefills') merged[field] = value;
      else if (Array.isArray(value)) for (const item of value) (lists[field] ??= []).push(item);
      else (lists[field] ??= []).push(value);
    }
  }
  return Object.assign(merged, lists, { limits: [...limitsById.values()], speed: [...speeds] });
}
