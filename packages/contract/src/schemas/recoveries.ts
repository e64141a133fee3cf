import { z } from 'zod';
import { instant, timestamp, typePattern } from './fields.ts';

export const recoverSchema = z
  .strictObject({
    since: instant,
    until: instant.nullish(),
    events: z
      .array(typePattern)
      .min(1, 'expected at least one type; leave it out for all of them')
      .max(1000)
      .nullish()
      .describe("Only these of the endpoint's types."),
    rate_per_second: z
      .int()
      .min(1)
      .max(100_000)
      .nullish()
      .describe("How many it starts to send in any second. The endpoint's overdue retries keep to that too."),
    include_earlier: z.boolean().optional().describe('Also events from before the endpoint was made.'),
    enable: z
      .boolean()
      .optional()
      .describe(
        'Enable the endpoint in the same step, so that nothing goes before the pace applies. It needs the right to change the endpoint.',
      ),
  })
  .refine(({ since, until }) => !until || since <= until, { path: ['until'], error: 'must not be before since' });

const sharedFields = {
  retried: z
    .int()
    .describe('Waiting retries that are brought forward. With a pace or `enable`, also the overdue ones.'),
  skipped: z
    .int()
    .describe(
      'Events that were never owed to the endpoint, and may have been delivered under a record that has been purged.',
    ),
  effective_since: timestamp.describe('`since`, or when the endpoint was made if that is later and counts.'),
};

export const recoverySchema = z
  .object({
    id: z.string(),
    endpoint_id: z.string(),
    status: z.enum(['running', 'done', 'cancelled']).describe('`done` once it has let its last event go.'),
    queued: z.int().describe('New deliveries made so far.'),
    ...sharedFields,
    waiting: z.int().describe('How many of `queued` and `retried` still wait for their turn.'),
    progress: z.number().describe('How much of its time it has passed, from 0 to 1.'),
    since: timestamp,
    until: timestamp.nullable(),
    events: z.array(z.string()).nullable(),
    rate_per_second: z.int().nullable(),
    created_at: timestamp,
    completed_at: timestamp.nullable(),
  })
  .meta({ id: 'Recovery' });

const capped = z.boolean().describe('Counting stopped early, so there may be more.');

export const recoveryDetailSchema = recoverySchema
  .extend({
    outcomes: z
      .object({
        delivered: z.int(),
        pending: z.int().describe('Not yet attempted by this recovery.'),
        retrying: z.int().describe('Failed again, and waiting for a retry.'),
        failed: z.int().describe('Failed for good, or ended without being sent.'),
        capped,
      })
      .describe('What became of `queued` and `retried`, as far as the log keeps them.'),
  })
  .meta({ id: 'RecoveryDetail' });

export const recoveryPreviewSchema = z
  .object({
    count: z.int().describe('Events that would get a new delivery.'),
    ...sharedFields,
    types: z.array(z.object({ type: z.string(), count: z.int() })).describe('Of `count` and `retried`, most first.'),
    capped,
  })
  .meta({ id: 'RecoveryPreview' });

export const missingSchema = z
  .object({
    count: z.int(),
    oldest_at: timestamp.nullable().describe('A recovery from this time sends them all.'),
    capped,
  })
  .meta({ id: 'Missing' });

export const missingEventSchema = z
  .object({
    event_id: z.string(),
    event_type: z.string(),
    created_at: timestamp.describe('When it was published.'),
    reason: z
      .enum(['failed', 'disabled'])
      .describe(
        '`failed` if a delivery of it has failed; `disabled` if it has had none, as the endpoint was paused or disabled.',
      ),
  })
  .meta({ id: 'MissingEvent' });

export type MissingEvent = z.infer<typeof missingEventSchema>;
export type RecoverRequest = z.infer<typeof recoverSchema>;
export type Recovery = z.infer<typeof recoverySchema>;
export type RecoveryDetail = z.infer<typeof recoveryDetailSchema>;
export type RecoveryPreview = z.infer<typeof recoveryPreviewSchema>;
export type Missing = z.infer<typeof missingSchema>;
