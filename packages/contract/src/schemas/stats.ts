import { z } from 'zod';
import { deliveryErrorSchema } from './deliveries.ts';
import { pageFields, pageQuery, timeRangeQuery, timestamp, workspaceId } from './fields.ts';

const counts = {
  delivered: z.int().describe('Attempts that succeeded.'),
  failed: z.int().describe('Attempts that failed.'),
};

export const statsQuerySchema = z.strictObject({ range: z.enum(['1h', '24h', '7d', '30d']).default('24h') });

export const seriesSchema = z
  .object({ ...counts, step_seconds: z.int(), buckets: z.array(z.object({ start: timestamp, ...counts })) })
  .meta({ id: 'Series' });

export const endpointTotalsSchema = z.object({ data: z.array(z.object({ endpoint_id: z.string(), ...counts })) });

const backlogSchema = z.object({
  due: z.int().describe('In flight, or waiting only for a worker.'),
  retrying: z.int().describe('Waiting for the time of the next attempt.'),
  held: z.int().describe("Due, but frozen, or behind an endpoint's concurrency, rate limit, order or recovery."),
  paused: z.int().describe('To paused endpoints.'),
  oldest_due_seconds: z.number().nullable().describe('The age of the oldest of `due`.'),
  capped: z.boolean().describe('Only the front of the largest backlogs was counted, so there are more.'),
});

export const overviewSchema = z.object({
  throughput: seriesSchema,
  backlog: backlogSchema,
  workers: z
    .int()
    .nullable()
    .describe('Live workers; null while Redis cannot tell, and for a key that is limited to some workspaces.'),
  janitors: z.int().nullable().describe('Live janitors; null for such a key.'),
  redis: z.enum(['up', 'full', 'down']).nullable().describe('Null for such a key.'),
  worst_endpoints: z.array(
    z.object({
      workspace_id: z.string(),
      endpoint_id: z.string(),
      host: z.string(),
      description: z.string().nullable(),
      disabled_reason: z.string().nullable(),
      failing_since: timestamp.nullable(),
      last_error: deliveryErrorSchema.nullable(),
      ...counts,
    }),
  ),
});

export const troubledEndpointSchema = z
  .object({
    workspace_id: z.string(),
    endpoint_id: z.string(),
    url: z.string(),
    description: z.string().nullable(),
    disabled_reason: z.string().nullable(),
    pending: z.int(),
    capped: z.boolean().describe('Counting stopped early, so more are pending.'),
    oldest_pending_at: timestamp.nullable(),
    reason: z.enum(['failing', 'concurrency', 'rate_limit', 'order', 'paused', 'frozen']),
    failing_since: timestamp.nullable(),
    last_error: deliveryErrorSchema.nullable(),
  })
  .meta({ id: 'TroubledEndpoint' });

export const troubledPageSchema = z.object({
  data: z.array(troubledEndpointSchema),
  ...pageFields,
  totals: z.object({ endpoints: z.int(), pending: z.int(), capped: z.boolean() }).describe('Of all pages together.'),
});

export const usageQuerySchema = z.strictObject({
  ...pageQuery,
  ...timeRangeQuery,
  workspace_id: workspaceId.optional(),
  expand: z.enum(['totals']).optional().describe('`totals` adds the sums of all pages together.'),
});

export const usageSchema = z
  .object({
    workspace_id: z.string(),
    day: z.iso.date().describe('In UTC.'),
    events: z.int().describe('Published. A repeat or a test event is none.'),
    deliveries: z.int().describe('Made, of every origin.'),
    attempts: z.int(),
  })
  .meta({ id: 'Usage' });

export const usagePageSchema = z.object({
  data: z.array(usageSchema),
  ...pageFields,
  totals: z
    .object({ events: z.int(), deliveries: z.int(), attempts: z.int() })
    .optional()
    .describe('With `expand=totals`.'),
});

export type TroubledEndpoint = z.infer<typeof troubledEndpointSchema>;
export type Usage = z.infer<typeof usageSchema>;
export type StatsRange = z.infer<typeof statsQuerySchema>['range'];
export type Series = z.infer<typeof seriesSchema>;
export type Backlog = z.infer<typeof backlogSchema>;
export type Overview = z.infer<typeof overviewSchema>;
