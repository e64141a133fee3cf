import type { EventType } from '../generated/client.ts';
import { statement } from '../statement.ts';

export type EventTypeRow = EventType;

export const listEventTypes = statement<object, EventTypeRow>('SELECT * FROM event_types ORDER BY name');

export const loadEventTypes = statement<{ names: string[] }, EventTypeRow>(
  'SELECT * FROM event_types WHERE name = ANY($names) ORDER BY name',
);
