import { z } from 'zod';
import { instant, pageQuery, text, timeRangeQuery, timestamp } from './fields.ts';

export const roleSchema = z.enum(['admin', 'support', 'read', 'publish']);

export const createOperatorKeySchema = z.strictObject({
  name: text(1, 255).describe('Who or what holds it. The audit log shows this.'),
  role: roleSchema,
  expires_at: instant.nullish().describe('If the key that makes it expires, it ends no later than that one.'),
});

export const operatorKeyQuerySchema = z.strictObject({
  ...pageQuery,
  created_by: text(1, 128).optional().describe('Only the keys that this one made, even if it has been revoked.'),
});

const operatorKeyFields = {
  id: z.string(),
  name: z.string(),
  role: roleSchema,
  created_at: timestamp,
  created_by: z
    .string()
    .nullable()
    .describe(
      'The id of the key that made it, or `admin` for the admin key. Null for an old key whose maker is unknown.',
    ),
  expires_at: timestamp.nullable(),
  last_used_at: timestamp.nullable().describe('Right to within a minute.'),
};
export const operatorKeySchema = z.object(operatorKeyFields).meta({ id: 'OperatorKey' });
export const newOperatorKeySchema = z.object({ ...operatorKeyFields, key: z.string().describe('Shown only here.') });

export const auditQuerySchema = z.strictObject({
  ...pageQuery,
  workspace_id: text(1, 128).optional(),
  actor_id: text(1, 128).optional(),
  action: text(1, 128).optional(),
  target_id: text(1, 128).optional(),
  ...timeRangeQuery,
});

const actorSchema = z.object({
  kind: z.enum(['admin', 'key', 'portal', 'system']).describe('`admin` is the admin key or an operator key.'),
  id: z.string().nullable().describe("The key's id; for a portal link, that of the key that made it."),
  name: z.string().nullable().describe("The key's name; for a portal link, its `actor`."),
});

export const auditEntrySchema = z
  .object({
    id: z.string(),
    created_at: timestamp,
    actor: actorSchema,
    action: z.string().describe("The route's `operationId`, or `disableEndpoint`."),
    workspace_id: z.string().nullable(),
    target_id: z.string().nullable(),
    fields: z.array(z.string()).describe('The names of the fields that were set, without their values.'),
    request_id: z.string().nullable(),
  })
  .meta({ id: 'AuditEntry' });

export type Role = z.infer<typeof roleSchema>;
export type CreateOperatorKey = z.infer<typeof createOperatorKeySchema>;
export type OperatorKey = z.infer<typeof operatorKeySchema>;
export type AuditEntry = z.infer<typeof auditEntrySchema>;
