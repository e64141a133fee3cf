import { z } from 'zod';
import { policyFieldsSchema, policySchema, presetNameSchema } from '../policy.ts';
import { emailAddress, metadataField, metadataSchema, payloadVersion, text, timestamp, workspaceId } from './fields.ts';
import { actorSchema, roleSchema } from './operators.ts';

const workspaceFields = {
  name: text(1, 255),
  contact_email: emailAddress.nullish().describe('Where alerts about its endpoints go.'),
  metadata: metadataField,
  payload_version: payloadVersion
    .optional()
    .describe('Decides which shape of an event it gets. The UTC day on which it is made, by default.'),
  preset: presetNameSchema.optional(),
  policy: policyFieldsSchema.optional(),
};

export const createWorkspaceSchema = z.strictObject({ id: workspaceId.optional(), ...workspaceFields });

export const updateWorkspaceSchema = z
  .strictObject({
    ...workspaceFields,
    reset_policy: z.array(policySchema.keyof()).describe('Own fields to drop, so that the preset decides them again.'),
  })
  .partial();

export const workspaceSchema = z
  .object({
    id: z.string(),
    name: z.string(),
    contact_email: z.string().nullable(),
    metadata: metadataSchema,
    payload_version: payloadVersion,
    preset: presetNameSchema,
    policy: policySchema.describe('The whole policy in force.'),
    own_policy: policyFieldsSchema.describe('The fields that the workspace sets itself.'),
    created_at: timestamp,
  })
  .meta({ id: 'Workspace' });

const scopeSchema = z.enum(['read', 'write', 'publish']);

const ownKey = z.string().regex(/^[\x21-\x7e]{24,256}$/, 'expected 24 to 256 ASCII characters, with no space');

export const createApiKeySchema = z.strictObject({
  scopes: z.array(scopeSchema).min(1, 'expected one or more of read, write and publish').max(10),
  name: text(0, 255).nullish(),
  key: ownKey.optional().describe('A key that the customer has already. Without it, Hookline makes one.'),
});

export const updateApiKeySchema = createApiKeySchema.omit({ key: true }).partial();

/** On a workspace's line in an import. */
export const importedKeysSchema = z.array(createApiKeySchema.extend({ key: ownKey }));

const apiKeyFields = {
  id: z.string(),
  name: z.string().nullable(),
  scopes: z.array(scopeSchema),
  created_at: timestamp,
};
export const apiKeySchema = z.object(apiKeyFields).meta({ id: 'ApiKey' });
export const newApiKeySchema = z.object({ ...apiKeyFields, key: z.string().describe('Shown only here.') });

export const lookUpKeySchema = z.strictObject({ workspace_id: workspaceId, key: ownKey });

export const keyLookupSchema = z.object({
  status: z
    .enum(['free', 'present', 'taken', 'revoked', 'perhaps_revoked'])
    .describe(
      '`present` in this workspace, or `taken` outside it. An unknown key is `perhaps_revoked` in a workspace where a release before 0.3.0 revoked a key, and kept no trace of which.',
    ),
  api_key: z.object(apiKeyFields).omit({ created_at: true }).optional().describe('If it is `present`.'),
});

export const createPortalLinkSchema = z.strictObject({
  expires_in_seconds: z.int().min(1).max(86_400).default(3600),
  read_only: z.boolean().default(false),
  actor: text(1, 255).nullish().describe('Who will use the link. The audit log shows it beside the key.'),
});

export const portalLinkSchema = z.object({ url: z.string(), expires_at: timestamp });

export const callerSchema = z.object({
  kind: z.enum(['admin', 'key', 'portal']),
  key_id: z.string().nullable().describe("The id of a workspace's API key; null for any other caller."),
  role: roleSchema.optional().describe('Only if `kind` is `admin`, as are `actor` and `workspaces`.'),
  actor: actorSchema.optional().describe('How the audit log names this caller.'),
  workspaces: z.array(z.string()).nullable().optional().describe('The ids and prefixes that it is limited to.'),
  audit_log: z.boolean().optional().describe('Only if `kind` is `portal`: whether the link may read the audit log.'),
  payloads: z.boolean().describe('Whether payloads, responses and their headers are shown where it may read.'),
  scopes: z.array(scopeSchema),
  expires_at: timestamp.nullable(),
  workspace: z
    .object({
      id: z.string(),
      name: z.string(),
      guide_url: z.string().describe("Opens this workspace's guide with no key."),
      payload_version: payloadVersion,
      aws_external_id: z.string().describe("What a destination's AWS role must ask for, as `sts:ExternalId`."),
      aws_principal_arn: z.string().nullable().describe('Whom that role must trust, if the sender has published it.'),
      policy: policySchema,
    })
    .nullable(),
});

export type Scope = z.infer<typeof scopeSchema>;
export type Workspace = z.infer<typeof workspaceSchema>;
export type ApiKey = z.infer<typeof apiKeySchema>;
export type CreateWorkspace = z.infer<typeof createWorkspaceSchema>;
export type UpdateWorkspace = z.infer<typeof updateWorkspaceSchema>;
export type KeyLookup = z.infer<typeof keyLookupSchema>;
