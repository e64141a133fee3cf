import { z } from 'zod';
import { notPayload, payload } from '../payloads.ts';
import { anyJson, byDate, redacted, text, typeName } from './fields.ts';

const NAME_RULE = 'expected 1 to 64 small letters, digits or "-"';

export const formatName = z.string().regex(/^[a-z0-9-]{1,64}$/, NAME_RULE);

export const BUILT_IN_FORMAT_NAMES = ['combined', 'split', 'standard', 'standard-ed25519'] as const;

/** Any format's name. The built-in ones are listed for those who read the reference. */
export const formatSchema = z.union([z.enum(BUILT_IN_FORMAT_NAMES), formatName], {
  error: NAME_RULE,
});

const contentType = z.enum(['json', 'form']).describe("`form` sends the body's top-level object as a form.");
const algorithm = z.enum(['hmac-sha256', 'hmac-sha1', 'hmac-sha512', 'ed25519']);
const encoding = z.enum(['hex', 'base64']).describe('How the signature is printed.');
const secretEncoding = z.enum(['text', 'base64', 'hex']).describe("How a secret becomes the HMAC's key.");

export const putFormatSchema = z.strictObject({
  body: anyJson.describe('A template: a JSON value with placeholders, such as `"{{data}}"`.'),
  content_type: contentType.default('json'),
  signed: text(1, 1024).describe('The text that is signed, such as `{{timestamp}}.{{body}}`.'),
  algorithm: algorithm.default('hmac-sha256'),
  encoding: encoding.default('hex'),
  secret_encoding: secretEncoding.default('text'),
  headers: z
    .record(text(1, 128), text(0, 1024))
    .refine((headers) => Object.keys(headers).length <= 32, 'expected at most 32 headers')
    .describe('Names and values. One value holds `{{signature}}`.'),
  signature_separator: text(1, 64).nullable().default(null).describe('Joins the two signatures of an overlap.'),
  name: z.string().optional().describe('Ignored, as is `built_in`, so that an answer can be sent back.'),
  built_in: z.boolean().optional(),
});

export const formatDefinitionSchema = z
  .object({
    name: z.string(),
    built_in: z.boolean(),
    body: notPayload(z.unknown()),
    content_type: contentType,
    signed: z.string(),
    algorithm,
    encoding,
    secret_encoding: secretEncoding,
    headers: z.record(z.string(), z.string()),
    signature_separator: z.string().nullable(),
  })
  .meta({ id: 'Format' });

export const previewRequestSchema = z
  .strictObject({
    event_id: text(1, 255).optional().describe('An event of this workspace. Or give `type` and `data`.'),
    type: typeName.optional(),
    data: z.unknown().optional(),
    data_before: byDate(anyJson).nullish().describe('Beside `data`, as in a published event.'),
    template: z.unknown().optional().describe("In place of the endpoint's own. `null` shows the format's body."),
  })
  .refine(
    ({ event_id, type, data }) => [type, data].every((field) => (field === undefined) !== (event_id === undefined)),
    { path: ['event_id'], error: 'give either this, or both type and data' },
  );

export const formatCheckSchema = z.strictObject({
  definition: putFormatSchema.nullable().describe('What would be put. `null` stands for removing the format.'),
});

export const checkedFormatSchema = z.object({
  format: formatDefinitionSchema.nullable().describe('As it would be stored, with its defaults.'),
});

export const previewSchema = z.object({
  body: payload(z.string()).nullable().describe('The exact body that would be sent.'),
  redacted,
});

export const verifiersSchema = z.object({
  data: z
    .array(
      z.object({
        language: z.string(),
        needs: z.string().describe('A sentence that names the least version, and the package if one is needed.'),
        code: z.string(),
      }),
    )
    .describe('Empty if the format signs a value that it does not send.'),
});

/** A format's name. */
export type Format = z.infer<typeof formatSchema>;
export type FormatDefinition = z.infer<typeof formatDefinitionSchema>;
export type PutFormat = z.infer<typeof putFormatSchema>;
