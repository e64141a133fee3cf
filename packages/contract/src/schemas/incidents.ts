import { z } from 'zod';
import { instant, pageQuery, text, timestamp, typePattern, workspaceId } from './fields.ts';

// A condition may be left out, but may not be null: a variable that was never set must not widen what is stopped.
const conditions = {
  workspace_id: workspaceId.optional().describe('Only in this workspace. The header `Workspace-Id` does the same.'),
  events: z
    .array(typePattern)
    .min(1, 'expected at least one type; leave it out for all of them')
    .max(100)
    .optional()
    .describe('Only these types, or prefixes such as `invoice.*`.'),
};
const dryRun = z.boolean().optional().describe('Count the pending deliveries that match, and change nothing.');

export const createFreezeSchema = z.strictObject({ ...conditions, reason: text(0, 500).nullish(), dry_run: dryRun });

export const freezeQuerySchema = z.strictObject({
  ...pageQuery,
  workspace_id: workspaceId.optional().describe('Only those that apply to this workspace.'),
});

export const freezeSchema = z
  .object({
    id: z.string(),
    workspace_id: z.string().nullable().describe('Null for every workspace.'),
    events: z.array(z.string()).nullable().describe('Null for every type.'),
    reason: z.string().nullable(),
    created_at: timestamp,
  })
  .meta({ id: 'Freeze' });

export const createCancellationSchema = z
  .strictObject({
    ...conditions,
    endpoint_id: text(1, 128).optional(),
    since: instant
      .optional()
      .describe(
        'Only events that were published from this time on. Without it, only events that are still owed are covered, and the call is refused if any of them is missing.',
      ),
    until: instant.optional().describe('Only events that were published before this time.'),
    erase: z.boolean().optional().describe('Also erase the payloads of all matching events, pending or not.'),
    dry_run: dryRun,
  })
  .refine(({ since, until }) => !since || !until || since <= until, {
    path: ['until'],
    error: 'must not be before since',
  })
  .refine(({ erase, endpoint_id: endpointId }) => !erase || endpointId === undefined, {
    path: ['erase'],
    error: 'cannot go with endpoint_id, since all endpoints share a payload',
  });

export const createErasureSchema = z.strictObject({
  workspace_id: workspaceId.optional().describe('Required, here or in the header `Workspace-Id`.'),
  resource_id: text(1, 255),
});

const progress = {
  id: z.string(),
  status: z.enum(['running', 'done']),
  cancelled: z.int().describe('Pending deliveries that it has ended so far.'),
  erased: z.int().describe('Events that it has erased so far.'),
  workspace_id: z.string().nullable(),
  created_at: timestamp,
  completed_at: timestamp.nullable(),
};

export const erasureSchema = z.object(progress).meta({ id: 'Erasure' });

export const cancellationSchema = z
  .object({
    ...progress,
    missing: z.int().describe('Missing events that it has written off so far, one for each endpoint that missed them.'),
    endpoint_id: z.string().nullable(),
    events: z.array(z.string()).nullable(),
    since: timestamp.nullable(),
    until: timestamp.nullable(),
    erase: z.boolean(),
  })
  .meta({ id: 'Cancellation' });

export const pendingCountSchema = z
  .object({
    count: z.int(),
    capped: z.boolean().describe('Counting stopped after a million pending deliveries, so there may be more.'),
  })
  .meta({ id: 'PendingCount' });

export const cancellationCountSchema = z
  .object({
    count: z.int().describe('Pending deliveries that it would end.'),
    missing: z.int().describe('Missing events that it would write off, one for each endpoint that misses them.'),
    oldest_missing_at: timestamp.nullable(),
    capped: z.boolean().describe('Counting stopped after a million of either kind, so there may be more.'),
  })
  .meta({ id: 'CancellationCount' });

export type CancellationCount = z.infer<typeof cancellationCountSchema>;
export type Freeze = z.infer<typeof freezeSchema>;
export type Cancellation = z.infer<typeof cancellationSchema>;
export type Erasure = z.infer<typeof erasureSchema>;
export type PendingCount = z.infer<typeof pendingCountSchema>;
