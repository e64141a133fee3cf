import { z } from 'zod';
import { LIMITS } from '../limits.ts';
import { notPayload } from '../payloads.ts';
import { oauth2FieldsSchema, oauth2Schema, tlsFieldsSchema, tlsSchema } from './credentials.ts';
import { deliveryErrorSchema } from './deliveries.ts';
import { destinationFieldsSchema, destinationSchema } from './destinations.ts';
import {
  brandName,
  emailAddress,
  metadataField,
  metadataSchema,
  pageQuery,
  payloadVersion,
  text,
  timestamp,
  typeName,
  typePattern,
} from './fields.ts';
import { formatSchema } from './formats.ts';

export const DEFAULT_MAX_CONCURRENCY = 32;

/** Shown in place of a value of a header, or of a URL's query. Sent back in a PATCH, it keeps that value. */
export const MASK = '********';

const headersSchema = z
  .record(
    z.string().regex(/^[!#$%&'*+.^_`|~0-9A-Za-z-]{1,128}$/, 'expected a header name, such as X-Api-Key'),
    z.string().regex(/^[\t\x20-\x7e]{0,4096}$/, 'expected up to 4096 printable ASCII characters on one line'),
  )
  .refine((headers) => Object.keys(headers).length <= 32, 'expected at most 32 headers');

const statusSchema = z.enum(['enabled', 'disabled']);

const ownSecret = text(1, 256)
  .refine((secret) => !/\p{Cc}/u.test(secret), 'expected printable characters only')
  .optional()
  .describe('Your own secret, used as given. Only an operator may set one of under 16 characters.');

const settings = {
  url: z
    .string()
    .trim()
    .pipe(text(1, LIMITS.urlLength))
    .describe('Its query is stored encrypted. A value of `********` keeps the stored one.'),
  events: z.array(typePattern).min(1, 'expected at least one type; ["*"] is all of them').max(1000),
  description: text(0, 4096).nullish(),
  external_id: text(1, 255).nullish().describe('Your own id for it; unique in the workspace.'),
  max_concurrency: z.int().min(1).max(256).optional().describe('Requests in flight, over all workers. 32 by default.'),
  rate_limit_per_second: z.int().min(1).max(100_000).nullish().describe('Attempts started in any sliding second.'),
  ordered: z.boolean().optional().describe('Send events that share an `ordering_key` one at a time, by `sequence`.'),
  filter: z.record(z.string(), z.unknown()).nullish().describe('Conditions on `data`; all must hold.'),
  payload_version: payloadVersion
    .nullish()
    .describe("Decides which shape of an event it gets. `null` is the workspace's."),
  headers: headersSchema.nullish().describe('Sent with each attempt. Stored encrypted and shown masked.'),
  format: formatSchema.optional(),
  oauth2: oauth2FieldsSchema.nullish().describe('Sends a bearer token, got by the client-credentials grant.'),
  tls: tlsFieldsSchema.nullish().describe('A client certificate, or own authorities. A PATCH merges by field.'),
  destination: destinationFieldsSchema.nullish().describe('Makes it a queue or a bucket, which `url` names.'),
  alert_email: emailAddress.nullish().describe("Gets this endpoint's emails, beside the workspace's `contact_email`."),
  metadata: metadataField,
  secret: ownSecret,
  template: z.unknown().optional().describe("Replaces the format's `body`. `null` removes it."),
};

export const createEndpointSchema = z.strictObject({
  ...settings,
  status: statusSchema.optional().describe('`disabled` makes it paused from the start.'),
});

export const updateEndpointSchema = z
  .strictObject({
    ...settings,
    status: statusSchema,
    brand: brandName.describe(
      'The name in its headers, from the next attempt on. The receiver must expect the new names.',
    ),
    oauth2: oauth2FieldsSchema.partial().nullable().describe('Merged by field. `null` removes it.'),
    destination: destinationFieldsSchema.partial().nullable().describe('Merged by field. `null` removes it.'),
    has_basic_auth: z.literal(false).describe("Drops the URL's user and password."),
  })
  .partial();

const publicKeys = {
  public_key: z.string().nullable().describe('What a receiver verifies with, in an Ed25519 format.'),
  previous_public_key: z.string().nullable().describe("That of the replaced key, during a rotation's overlap."),
};

const shownSecret = z.string().nullable().describe('Shown only here. Null in an Ed25519 format.');

const endpointFields = {
  id: z.string(),
  url: z.string().describe("A caller without `write` sees the query's values as `********`."),
  events: z.array(z.string()),
  description: z.string().nullable(),
  format: formatSchema,
  template: notPayload(z.unknown()),
  ...publicKeys,
  brand: z.string(),
  external_id: z.string().nullable(),
  status: statusSchema,
  disabled_reason: z.enum(['manual', 'failing', 'gone']).nullable(),
  disabled_at: timestamp.nullable(),
  failing_since: timestamp.nullable(),
  last_error: deliveryErrorSchema.nullable().describe('Of the latest attempt, while it is failing.'),
  max_concurrency: z.int(),
  rate_limit_per_second: z.int().nullable(),
  ordered: z.boolean(),
  filter: notPayload(z.unknown()),
  payload_version: payloadVersion.nullable().describe("Null if it has the workspace's."),
  headers: z.record(z.string(), z.string()),
  has_basic_auth: z.boolean(),
  oauth2: oauth2Schema.nullable(),
  tls: tlsSchema.nullable(),
  destination: destinationSchema.nullable().describe('Null for a webhook.'),
  alert_email: z.string().nullable(),
  metadata: metadataSchema,
  previous_secret_expires_at: timestamp.nullable(),
  created_at: timestamp,
};

export const endpointSchema = z.object(endpointFields).meta({ id: 'Endpoint' });
export const newEndpointSchema = z.object({ ...endpointFields, secret: shownSecret });
export const endpointQuerySchema = z.strictObject({ ...pageQuery, external_id: text(1, 255).optional() });

export const comparisonSchema = z.object({
  changed: z.array(z.string()).describe('The names of the fields.'),
  secret_retired: z
    .enum(['yes', 'perhaps'])
    .optional()
    .describe('The endpoint has had this `secret` before; or `perhaps`, if a release before 0.3.0 replaced one.'),
});

export const rotateSecretSchema = z.strictObject({
  overlap_seconds: z
    .int()
    .min(0)
    .max(LIMITS.durationSeconds)
    .optional()
    .describe('0 ends the old secret now. A format with room for one signature takes no other value.'),
  keep_previous: z.boolean().optional().describe('Keep the secret that is already overlapping, after a lost answer.'),
  secret: ownSecret,
});

export const sendTestSchema = z.strictObject({
  event_type: typeName.optional().describe("Sends this type's example, where the workspace may have such tests."),
});

export const rotationSchema = z.object({
  secret: shownSecret,
  ...publicKeys,
  previous_secret_expires_at: timestamp.nullable(),
});

export type Endpoint = z.infer<typeof endpointSchema>;
export type UpdateEndpoint = z.infer<typeof updateEndpointSchema>;
export type RotateSecret = z.infer<typeof rotateSecretSchema>;
export type Rotation = z.infer<typeof rotationSchema>;
export type CreateEndpoint = z.infer<typeof createEndpointSchema>;
