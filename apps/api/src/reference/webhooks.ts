import { RawJson } from '@hookline/contract';
import type { EventTypeRow } from '@hookline/db/reads';
import { MEDIA_TYPES, PLACEHOLDER, type CompiledFormat } from '@hookline/signing/formats';
import { embedSchema } from './event-schemas.ts';

const STRING = { type: 'string' };
const INTEGER = { type: 'integer' };
/** Deeper parts of a template are described as any JSON. */
const MAX_DEPTH = 16;

/** The JSON Schema of what a template gives. `values` has those of the placeholders that are known. */
function schemaOf(template: unknown, values: Map<string, object>, depth = 0): object {
  if (typeof template === 'string') {
    const [whole, name = ''] = PLACEHOLDER.exec(template) ?? [];
    if (whole === undefined) return { const: template };
    return whole === template ? (values.get(name.trim()) ?? {}) : STRING;
  }
  if (typeof template !== 'object' || template === null) return { const: template };
  if (depth === MAX_DEPTH) return {};
  const members = Object.entries(template).map(([key, value]) => [key, schemaOf(value, values, depth + 1)] as const);
  if (Array.isArray(template)) return { type: 'array', prefixItems: members.map(([, schema]) => schema) };
  return { type: 'object', properties: Object.fromEntries(members), required: Object.keys(template) };
}

/** The delivery of one type of event, as an item of OpenAPI's `webhooks`. */
export function describeWebhook(
  type: EventTypeRow,
  { definition }: CompiledFormat,
  components: Record<string, object>,
): object {
  const schema = embedSchema(type.name, type.schema ?? '{}', components);
  const values = new Map<string, object>([
    ['id', STRING],
    ['type', { const: type.name }],
    ['created_at', { type: 'string', format: 'date-time' }],
    ['created', INTEGER],
    ['sequence', INTEGER],
    ['workspace_id', STRING],
    ['idempotency_key', STRING],
    ['data', { allOf: [schema], examples: type.example === null ? undefined : [new RawJson(type.example)] }],
  ]);
  return {
    post: {
      summary: type.name,
      description: type.description,
      ...(type.deprecated && { deprecated: true }),
      security: [],
      requestBody: {
        description: `In the \`${definition.name}\` format.`,
        content: { [MEDIA_TYPES[definition.content_type]]: { schema: schemaOf(definition.body, values) } },
      },
      responses: { '2XX': { description: 'Delivered. Any other status is retried.' } },
    },
  };
}
