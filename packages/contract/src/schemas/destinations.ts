import { z } from 'zod';

export const destinationTypeName = z.enum(['sqs', 's3', 'eventbridge', 'rabbitmq', 'kafka']);

/** Space around a value comes from pasting it. An empty one is a form's way to say that there is none. */
const matching = (pattern: RegExp, expected: string): z.ZodOptional<z.ZodNullable<z.ZodString>> =>
  z
    .string()
    .trim()
    .refine((value) => value === '' || pattern.test(value), `expected ${expected}`)
    .nullish();

const amqpName = z
  .string()
  .trim()
  .refine(
    (value) => !/\p{Cc}/u.test(value) && new TextEncoder().encode(value).length <= 255,
    'expected up to 255 bytes on one line',
  )
  .nullish();

export const destinationFieldsSchema = z.strictObject({
  type: destinationTypeName.describe('`GET /destination-types` says which of the other fields each type has.'),
  region: matching(/^[\w-]{1,64}$/, "a region's code, such as eu-west-1"),
  role_arn: matching(
    /^arn:aws[a-z-]*:iam::\d{12}:role\/[\x21-\x7e]{1,576}$/,
    "a role's ARN, such as arn:aws:iam::123456789012:role/webhooks",
  ),
  access_key_id: matching(/^[\w.@+=-]{1,256}$/, 'the id of an access key, such as AKIAIOSFODNN7EXAMPLE').describe(
    'Stored encrypted and never shown, as is `secret_access_key`.',
  ),
  secret_access_key: matching(/^[\x20-\x7e]{1,1024}$/, 'up to 1024 printable ASCII characters'),
  event_bus: matching(/^[\w./:-]{1,1600}$/, "an event bus's name or ARN"),
  exchange: amqpName,
  routing_key: amqpName,
  topic: matching(/^[\w.-]{1,249}$/, 'up to 249 letters, digits or _ . -'),
  mechanism: matching(/^(plain|scram-sha-(256|512))$/i, 'plain, scram-sha-256 or scram-sha-512'),
});

const shown = z.string().nullable().optional();

export const destinationSchema = z
  .object({
    type: destinationTypeName,
    region: shown,
    role_arn: shown,
    has_access_key: z.boolean().optional(),
    event_bus: shown,
    exchange: shown,
    routing_key: shown,
    topic: shown,
    mechanism: shown,
  })
  .meta({ id: 'Destination' });

const fieldSchema = z.object({
  name: destinationFieldsSchema.omit({ type: true }).keyof(),
  label: z.string(),
  description: z.string(),
  required: z.boolean(),
  secret: z.boolean().describe('Stored encrypted, and never shown.'),
  options: z.array(z.string()).nullable().describe('The values that it may have, if they are few.'),
});

export const destinationTypeSchema = z
  .object({
    type: destinationTypeName,
    label: z.string(),
    description: z.string(),
    url: z.object({ label: z.string(), example: z.string(), schemes: z.array(z.string()) }),
    fields: z.array(fieldSchema),
  })
  .meta({ id: 'DestinationType' });

export type DestinationTypeName = z.infer<typeof destinationTypeName>;
export type DestinationFields = z.infer<typeof destinationFieldsSchema>;
export type Destination = z.infer<typeof destinationSchema>;
export type DestinationField = z.infer<typeof fieldSchema>;
export type DestinationType = z.infer<typeof destinationTypeSchema>;
/** Only the fields that have a value. */
export type DestinationSettings = { type: DestinationTypeName } & Partial<Record<DestinationField['name'], string>>;
