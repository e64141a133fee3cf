import type { Sql } from '../database.ts';
import { statement } from '../statement.ts';

interface DeliveryRef {
  id: string;
  endpointId: string;
  eventId: string;
}

const findPending = statement<{ id: string }, DeliveryRef>(
  'SELECT id, endpoint_id, event_id FROM owed WHERE id = $id::uuid',
);

const findEnded = statement<{ id: string }, DeliveryRef>(
  'SELECT id, (SELECT id FROM endpoints WHERE key = endpoint_key) AS endpoint_id, event_id FROM ended_deliveries WHERE id = $id::uuid',
);

/** It looks among the pending ones first, since a delivery may end between the two looks. */
export async function findDeliveryRef(sql: Sql, id: string): Promise<DeliveryRef | undefined> {
  const found = (await findPending(sql, { id }))[0] ?? (await findEnded(sql, { id }))[0];
  return found?.id === id ? found : undefined;
}
