import type { Arguments, EventOutcome, Page } from '@hookline/client';
import { LIMITS } from '@hookline/contract';
import type { UseQueryResult } from '@tanstack/react-query';
import { EVERY, useAnswer } from './queries.ts';

export function outcomesCall(eventId: string, workspaceId?: string): Arguments<'GET /events/{id}/endpoints'> {
  return { params: { id: eventId }, query: { limit: LIMITS.pageItems }, workspaceId };
}

/** What became of an event at each endpoint. Only this tells of a cancellation that named one endpoint. */
export function useOutcomes(eventId: string, workspaceId?: string): UseQueryResult<Page<EventOutcome>> {
  return useAnswer('GET /events/{id}/endpoints', outcomesCall(eventId, workspaceId), EVERY.seldom);
}

export function outcomeAt(
  page: Page<EventOutcome> | undefined,
  endpointId: string,
): EventOutcome['outcome'] | undefined {
  return page?.data.find((each) => each.endpoint_id === endpointId)?.outcome;
}

export function isCancelledAt(page: Page<EventOutcome> | undefined, endpointId: string): boolean {
  return page?.data.some((each) => each.endpoint_id === endpointId && each.cancelled) ?? false;
}
