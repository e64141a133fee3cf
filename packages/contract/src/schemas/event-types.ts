import { z } from 'zod';
import { notPayload } from '../payloads.ts';
import { byDate, text, timestamp, workspacePatterns } from './fields.ts';

const jsonSchema = z.union([z.record(z.string(), z.unknown()), z.boolean()], 'expected a JSON Schema');

export const putEventTypeSchema = z.strictObject({
  description: text(0, 4096),
  schema: jsonSchema
    .nullish()
    .describe('A JSON Schema (2020-12, or draft-07 or 2019-09 by `$schema`) that `data` must fit.'),
  example: z.unknown().optional(),
  before: byDate(z.strictObject({ schema: jsonSchema, example: z.unknown().optional() }))
    .nullish()
    .describe('For up to 8 dates, the shape that a reader gets whose payload version is before that date.'),
  workspaces: workspacePatterns.nullish().describe('Only these workspaces see the type: ids, or prefixes as `beta_*`.'),
  deprecated: z.boolean().optional(),
});

const shape = { schema: z.unknown(), example: z.unknown() };

export const eventTypeSchema = notPayload(
  z
    .object({
      name: z.string(),
      description: z.string(),
      ...shape,
      before: z
        .record(z.string(), z.object(shape))
        .nullable()
        .describe('By date, the shape for readers whose payload version is before it.'),
      workspaces: z.array(z.string()).nullable().optional().describe('Shown only to an operator. Null stands for all.'),
      deprecated: z.boolean(),
      updated_at: timestamp,
    })
    .meta({ id: 'EventType' }),
);

export const typeCheckSchema = z.object({
  checked: z.int().describe("How many of the type's latest events were looked at: up to 100, of all workspaces."),
  refused: z.int().describe('How many of them this definition would have refused.'),
  examples: z
    .array(z.object({ event_id: z.string(), workspace_id: z.string(), message: z.string() }))
    .describe('The latest three of those.'),
});

export type TypeCheck = z.infer<typeof typeCheckSchema>;
export type PutEventType = z.infer<typeof putEventTypeSchema>;
export type EventType = z.infer<typeof eventTypeSchema>;
