import { z } from 'zod';
import { payload } from '../payloads.ts';
import { pageQuery, redacted, text, timeRangeQuery, timestamp, typeName } from './fields.ts';

export const DELIVERY_STATUSES = ['pending', 'delivered', 'failed'] as const;

/** Why an attempt can fail. A delivery's other codes say why it ended without one. */
export const ATTEMPT_ERROR_CODES = [
  'http_status',
  'timeout',
  'dns',
  'tls',
  'connection',
  'host_not_allowed',
  'template',
  'oauth2',
  'destination',
] as const;

export const deliveryErrorSchema = z
  .object({
    code: z.enum([...ATTEMPT_ERROR_CODES, 'endpoint_disabled', 'erased', 'recovery_stopped', 'cancelled']),
    message: z.string(),
  })
  .meta({ id: 'DeliveryError' });

const attemptSchema = z.object({
  number: z.int(),
  status: z.enum(['delivered', 'failed']),
  host: z.string(),
  url: z.string().nullable().describe('Where it went, without the query. Null if release 0.1.0 made it.'),
  started_at: timestamp,
  duration_ms: z.int(),
  response_status: z.int().nullable(),
  error: deliveryErrorSchema.nullable(),
});

const deliveryFields = {
  id: z.string(),
  endpoint_id: z.string(),
  event_id: z.string(),
  event_type: z.string(),
  status: z.enum(DELIVERY_STATUSES),
  origin: z.enum(['publish', 'redeliver', 'recover', 'reconcile', 'test']),
  arrived: z.boolean().describe('Whether its event has reached this endpoint, by this delivery or another.'),
  waiting_for: z
    .enum(['pause', 'freeze', 'order', 'recovery'])
    .nullable()
    .describe('What holds a pending delivery back, whatever `next_attempt_at` says.'),
  attempt_count: z.int(),
  response_status: z.int().nullable(),
  last_error: deliveryErrorSchema.nullable(),
  created_at: timestamp,
  last_attempt_at: timestamp.nullable(),
  next_attempt_at: timestamp.nullable(),
  completed_at: timestamp.nullable(),
};

export const deliverySchema = z
  .object({ ...deliveryFields, attempts: z.array(attemptSchema) })
  .meta({ id: 'Delivery' });

const storedHeaders = payload(z.record(z.string(), z.string()))
  .nullable()
  .describe('Of a failed attempt or a test, with names in lower case. Secrets are masked.');

const attemptDetailSchema = attemptSchema.extend({
  response_body: payload(z.string()).nullable().describe('The first 2 KiB.'),
  response_truncated: z.boolean().nullable().describe('Of a failed attempt or a test: whether the body was cut.'),
  request_headers: storedHeaders,
  response_headers: storedHeaders,
  redacted,
});

export const deliveryDetailSchema = z
  .object({
    ...deliveryFields,
    request_body: payload(z.string())
      .nullable()
      .describe(
        'The exact body, by the present format, template and payload version. Null if the payload is erased, does not fit them, or the endpoint is deleted.',
      ),
    redacted,
    attempts: z.array(attemptDetailSchema),
  })
  .meta({ id: 'DeliveryDetail' });

export const deliveryQuerySchema = z.strictObject({
  ...pageQuery,
  ...timeRangeQuery,
  status: z.string().toLowerCase().pipe(z.enum(DELIVERY_STATUSES)).optional().describe('pending, delivered or failed.'),
  event_type: typeName.optional(),
  event_id: text(1, 255).optional(),
  missing: z
    .union([z.boolean(), z.stringbool()], 'expected true or false')
    .optional()
    .describe('With true, only failed deliveries whose event a recovery would send.'),
});

export const eventOutcomeSchema = z
  .object({
    endpoint_id: z.string(),
    url: z.string(),
    description: z.string().nullable(),
    outcome: z
      .enum([
        'delivered',
        'pending',
        'failed',
        'not_subscribed',
        'filtered',
        'disabled',
        'created_later',
        'cancelled',
        'erased',
        'unknown',
      ])
      .describe('`unknown` if the record was purged, or the endpoint has changed its types or filter since.'),
    cancelled: z.literal(true).optional().describe('It is cancelled at this endpoint, even if it had arrived.'),
  })
  .meta({ id: 'EventOutcome' });

export type Delivery = z.infer<typeof deliverySchema>;
export type DeliveryDetail = z.infer<typeof deliveryDetailSchema>;
export type DeliveryError = z.infer<typeof deliveryErrorSchema>;
export type DeliveryStatus = Delivery['status'];
export type DeliveryOrigin = Delivery['origin'];
export type EventOutcome = z.infer<typeof eventOutcomeSchema>;
