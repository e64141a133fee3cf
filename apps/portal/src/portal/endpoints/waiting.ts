import { EVERY, useAnswer } from '../../api/queries.ts';

const MOST_READ = 50;

/** Events that have not arrived and do not count as missing, since a delivery of each is still to be tried. */
export interface Waiting {
  count: number;
  /** There are more pending deliveries than were looked at. */
  capped: boolean;
  isFrozen: boolean;
}

/** Those that have failed before or are frozen. Undefined until it has been read. */
export function useWaiting(id: string): Waiting | undefined {
  const call = { params: { id }, query: { status: 'pending', limit: MOST_READ } };
  const page = useAnswer('GET /webhook-endpoints/{id}/deliveries', call, EVERY.seldom).data;
  if (!page) return undefined;
  const held = page.data.filter((each) => !each.arrived && (each.attempt_count > 0 || each.waiting_for === 'freeze'));
  return {
    count: held.length,
    capped: page.has_more,
    isFrozen: held.some((each) => each.waiting_for === 'freeze'),
  };
}
