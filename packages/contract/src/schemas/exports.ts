import { z } from 'zod';
import { deliverySchema } from './deliveries.ts';
import { eventSchema } from './events.ts';
import { pageQuery, timeRangeQuery } from './fields.ts';

export const exportQuerySchema = z.strictObject({ ...pageQuery, ...timeRangeQuery });

const owner = { workspace_id: z.string() };
const key = z.string().nullable().optional();

export const exportedEventSchema = z
  .object({
    ...owner,
    ...eventSchema.shape,
    data_before: z
      .record(z.string(), z.unknown())
      .nullish()
      .describe("In the provider's own export only. A workspace gets `data` in the shape of its payload version."),
    resource_id: key,
    ordering_key: key,
    idempotency_key: key,
  })
  .meta({ id: 'ExportedEvent' });

export const exportedDeliverySchema = z.object({ ...owner, ...deliverySchema.shape }).meta({ id: 'ExportedDelivery' });
