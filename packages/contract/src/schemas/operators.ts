import { z } from 'zod';
import { notPayload } from '../payloads.ts';
import { instant, pageQuery, text, timeRangeQuery, timestamp, workspacePatterns } from './fields.ts';

export const roleSchema = z.enum(['admin', 'backend', 'support', 'read', 'publish']);

/** What an operator key, or a person who has signed in, may do. */
export const rightsSchema = z
  .strictObject({
    role: roleSchema,
    workspaces: workspacePatterns
      .nullable()
      .default(null)
      .describe('Only these workspaces, by id or by a prefix such as `test_*`. Not with the role `admin`.'),
    payloads: z
      .boolean()
      .default(true)
      .describe('With false, payloads, responses and their headers are hidden. For the roles `read` and `support`.'),
  })
  .refine(({ role, workspaces }) => role !== 'admin' || workspaces === null, {
    path: ['workspaces'],
    error: 'cannot go with the role admin, which could make itself a wider key; use the role backend',
  })
  .refine(({ role, payloads }) => payloads || role === 'read' || role === 'support', {
    path: ['payloads'],
    error: 'can be false only with the role read or support',
  });

export const createOperatorKeySchema = rightsSchema.safeExtend({
  name: text(1, 255).describe('Who or what holds it. The audit log shows this.'),
  expires_at: instant.nullish().describe('If the key that makes it expires, it ends no later than that one.'),
});

export const operatorKeyQuerySchema = z.strictObject({
  ...pageQuery,
  created_by: text(1, 255).optional().describe('Only the keys that this one made, even if it has been revoked.'),
});

const operatorKeyFields = {
  id: z.string(),
  name: z.string(),
  role: roleSchema,
  workspaces: z.array(z.string()).nullable().describe('Null for every workspace.'),
  payloads: z.boolean(),
  created_at: timestamp,
  created_by: z
    .string()
    .nullable()
    .describe(
      'The id of the key or the person that made it, or `admin` for the admin key. Null for an old key whose maker is unknown.',
    ),
  expires_at: timestamp.nullable(),
  last_used_at: timestamp.nullable().describe('Right to within a minute.'),
};
export const operatorKeySchema = z.object(operatorKeyFields).meta({ id: 'OperatorKey' });
export const newOperatorKeySchema = z.object({ ...operatorKeyFields, key: z.string().describe('Shown only here.') });

export const auditQuerySchema = z.strictObject({
  ...pageQuery,
  workspace_id: text(1, 128).optional(),
  actor_id: text(1, 255).optional(),
  action: text(1, 128).optional(),
  target_id: text(1, 128).optional(),
  ...timeRangeQuery,
});

export const actorSchema = z.object({
  kind: z
    .enum(['admin', 'user', 'key', 'portal', 'system'])
    .describe('`admin` is a key of the operator. A `user` has come by single sign-on.'),
  id: z
    .string()
    .nullable()
    .describe("The key's id, or the user's `sub`; for a portal link, that of the key that made it."),
  name: z.string().nullable().describe("The key's name, or the user's email; for a portal link, its `actor`."),
});

export const auditEntrySchema = z
  .object({
    id: z.string(),
    created_at: timestamp,
    actor: actorSchema,
    action: z.string().describe("The route's `operationId`, `disableEndpoint` or `readPayload`."),
    workspace_id: z.string().nullable(),
    target_id: z.string().nullable(),
    fields: z.array(z.string()).describe('The names of the fields that the request set.'),
    changes: notPayload(z.record(z.string(), z.object({ from: z.unknown(), to: z.unknown() })))
      .nullable()
      .describe("Each field that really changed, with secrets and a URL's query masked. Null before release 0.3.0."),
    request_id: z.string().nullable(),
  })
  .meta({ id: 'AuditEntry' });

export type Role = z.infer<typeof roleSchema>;
export type Rights = z.infer<typeof rightsSchema>;
export type CreateOperatorKey = z.infer<typeof createOperatorKeySchema>;
export type OperatorKey = z.infer<typeof operatorKeySchema>;
export type AuditEntry = z.infer<typeof auditEntrySchema>;
