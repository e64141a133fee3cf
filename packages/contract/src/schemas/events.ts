import { z } from 'zod';
import { LIMITS } from '../limits.ts';
import {
  anyJson,
  byDate,
  pageQuery,
  payloadVersion,
  redacted,
  text,
  timeRangeQuery,
  timestamp,
  typeName,
  workspaceId,
} from './fields.ts';

export const idempotencyKey = text(1, 255);

export const publishSchema = z
  .strictObject({
    type: typeName,
    data: anyJson.describe('Any JSON value, up to 1 MiB and 128 levels. Delivered byte for byte.'),
    data_before: byDate(anyJson)
      .nullish()
      .describe('For up to 8 dates, the `data` for readers whose payload version is before it. All share the 1 MiB.'),
    idempotency_key: idempotencyKey.nullish(),
    resource_id: text(1, 255).nullish().describe('For finding the event later.'),
    ordering_key: text(1, 255).nullish().describe('An `ordered` endpoint gets events that share one in sequence.'),
    workspace_id: workspaceId.nullish(),
  })
  .meta({ id: 'NewEvent' });

export const publishBatchSchema = z.strictObject({
  // The length is checked first, so that a huge array is refused without looking at each item.
  events: z.preprocess((events, context) => {
    if (Array.isArray(events) && events.length > LIMITS.batchEvents) {
      context.addIssue(`expected at most ${LIMITS.batchEvents} events; split the batch`);
    }
    return events;
  }, z.array(publishSchema).min(1, 'expected at least one event').max(LIMITS.batchEvents)),
});

export const receiptSchema = z
  .object({ id: z.string(), type: z.string(), created_at: timestamp, sequence: z.int(), delivery_count: z.int() })
  .meta({ id: 'Receipt' });

export const batchReceiptSchema = z.object({
  data: z.array(receiptSchema),
  repeats: z.array(z.int()).describe('The positions, from 0, of the events whose idempotency key was known.'),
  answered_at: timestamp.describe('By the clock of `created_at`, so it tells how old a repeat is.'),
});

const eventFields = {
  id: z.string(),
  type: z.string(),
  created_at: timestamp,
  sequence: z.int().nullable().describe('Null for a test event.'),
  data: z.unknown(),
  redacted,
  erased: z.literal(true).optional(),
  cancelled: z.literal(true).optional().describe('The operator has cancelled it, for every endpoint.'),
};

const expandedKey = z.string().nullable().optional().describe('With `expand=keys`.');

export const eventSchema = z
  .object({ ...eventFields, resource_id: expandedKey, ordering_key: expandedKey, idempotency_key: expandedKey })
  .meta({ id: 'Event' });

export const feedPageSchema = z.object({
  data: z.array(eventSchema),
  next_cursor: z.string().describe('Never null: at the end of the feed, it is where the next event will come.'),
  has_more: z.boolean(),
});

export const eventQuerySchema = z.strictObject({
  expand: z.enum(['keys']).optional().describe('`keys` adds `resource_id`, `ordering_key` and `idempotency_key`.'),
  payload_version: payloadVersion.optional().describe("The version whose `data` to give. The workspace's by default."),
});

export const feedQuerySchema = z.strictObject({
  ...pageQuery,
  ...timeRangeQuery,
  ...eventQuerySchema.shape,
  type: typeName.optional(),
  resource_id: text(1, 255).optional(),
  idempotency_key: idempotencyKey.optional().describe('Only the event that was published with this key.'),
  order: z.enum(['asc', 'desc']).default('asc'),
});

export const searchQuerySchema = z.strictObject({
  ...pageQuery,
  q: text(1, 255).describe('An event id, a delivery id, a `resource_id` or an idempotency key.'),
});

export const searchHitSchema = z
  .object({ ...eventFields, workspace_id: z.string(), resource_id: z.string().nullable(), delivery_count: z.int() })
  .meta({ id: 'SearchHit' });

export type NewEvent = z.infer<typeof publishSchema>;
export type Receipt = z.infer<typeof receiptSchema>;
export type FeedEvent = z.infer<typeof eventSchema>;
export type FeedQuery = z.infer<typeof feedQuerySchema>;
