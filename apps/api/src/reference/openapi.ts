import { API_BASE, API_VERSION, errorSchema, keepsAnswer, rolesOf, ROUTES, type Route } from '@hookline/contract';
import type { EventTypeRow } from '@hookline/db/reads';
import type { Sliced } from '@hookline/runtime';
import type { CompiledFormat } from '@hookline/signing/formats';
import { z } from 'zod';
import { mapInSlices } from './documents.ts';
import { describeRefusals } from './errors.ts';
import { EXAMPLE_BODIES } from './examples.ts';
import { GUIDE } from './guide.ts';
import { describeWebhook } from './webhooks.ts';

export type JsonSchema = z.core.JSONSchema.BaseSchema;

export interface Parameter {
  name: string;
  in: 'path' | 'query' | 'header';
  required: boolean;
  schema: JsonSchema;
}

type Content = { 'application/json': { schema: JsonSchema; example?: object } };

export interface Operation {
  operationId: string;
  summary: string;
  description: string;
  tags: string[];
  security?: [];
  parameters: Parameter[];
  requestBody?: { required: boolean; content: Content };
  responses: Record<string, { description: string; content?: Content }>;
}

export interface RouteReference {
  paths: Record<string, Record<string, Operation>>;
  schemas: Record<string, JsonSchema>;
}

const ACCESS: Record<Route['access'], string> = {
  public: 'Needs no key.',
  any: 'Needs any key.',
  admin: 'Needs the admin key, or an operator key.',
  read: 'Needs the scope `read`.',
  write: 'Needs the scope `write`.',
  publish: 'Needs the scope `publish`.',
};
const describeAccess = (route: Route): string =>
  ['public', 'any'].includes(route.access)
    ? ACCESS[route.access]
    : `${ACCESS[route.access]} An operator key needs the role ${rolesOf(route)
        .map((role) => `\`${role}\``)
        .join(' or ')}.`;
const STATUS_TEXT = { 200: 'OK', 201: 'Created', 202: 'Accepted', 204: 'Done' };

const header = (name: string, description: string): Parameter => ({
  name,
  in: 'header',
  required: false,
  schema: { type: 'string', description },
});
const json = (schema: JsonSchema, example?: object): Content => ({ 'application/json': { schema, example } });

/**
 * Made from the schemas that validate requests and type the handlers' answers. With `isForCustomers` it has only those
 * routes, and says nothing of an operator's keys.
 */
export function describeRoutes(isForCustomers?: (route: Route) => boolean): RouteReference {
  const reference: RouteReference = { paths: {}, schemas: {} };

  function convert(schema: z.ZodType, io: 'input' | 'output'): JsonSchema {
    // Wrapped, so that a named schema becomes a reference at the top as well.
    const made = z.toJSONSchema(z.object({ value: schema }), {
      io,
      override: ({ jsonSchema }) => {
        if (io === 'output' && jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
        delete jsonSchema.id;
        // These are the bounds of any integer to zod, and a page would show the lower one as the sample.
        if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
        if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      },
    });
    const { $defs, properties } = JSON.parse(
      JSON.stringify(made).replaceAll('#/$defs/', '#/components/schemas/'),
    ) as JsonSchema;
    Object.assign(reference.schemas, $defs);
    return properties?.value as JsonSchema;
  }

  function parametersOf(name: string, route: Route): Parameter[] {
    const query = route.query ? convert(route.query, 'input') : {};
    const scoped = !isForCustomers && ['read', 'write', 'publish'].includes(route.access);
    return [
      ...Array.from(route.path.matchAll(/\{(\w+)\}/g), ([, part = '']): Parameter => ({
        name: part,
        in: 'path',
        required: true,
        schema: { type: 'string' },
      })),
      ...Object.entries(query.properties ?? {}).map(([key, schema]): Parameter => ({
        name: key,
        in: 'query',
        required: query.required?.includes(key) ?? false,
        schema: schema as JsonSchema,
      })),
      ...(scoped ? [header('Workspace-Id', 'With the admin key or an operator key: the workspace.')] : []),
      ...(name === 'publish' ? [header('Idempotency-Key', 'In place of `idempotency_key`.')] : []),
      ...(keepsAnswer(route) ? [header('Idempotency-Key', 'For 24 hours, a repeat gets the first answer.')] : []),
    ];
  }

  for (const [name, route] of Object.entries<Route>(ROUTES)) {
    if (isForCustomers?.(route) === false) continue;
    const content = route.response && json(convert(route.response, 'output'));
    (reference.paths[API_BASE + route.path] ??= {})[route.method] = {
      operationId: name,
      summary: route.summary,
      description: isForCustomers ? ACCESS[route.access] : describeAccess(route),
      tags: [route.path.split('/')[1] ?? ''],
      security: route.access === 'public' ? [] : undefined,
      parameters: parametersOf(name, route),
      requestBody: route.body && {
        required: !route.body.safeParse({}).success,
        content: json(convert(route.body, 'input'), EXAMPLE_BODIES[name as keyof typeof ROUTES]),
      },
      responses: {
        [route.status]: { description: STATUS_TEXT[route.status], content },
        ...(route.repeatStatus && {
          [route.repeatStatus]: { description: 'A repeat, with the first answer', content },
        }),
        ...(route.dryRunResponse && {
          200: { description: 'A dry run', content: json(convert(route.dryRunResponse, 'output')) },
        }),
        ...describeRefusals(name, route, convert(errorSchema, 'output')),
        default: { description: 'Any other refusal', content: json(convert(errorSchema, 'output')) },
      },
    };
  }
  return reference;
}

/**
 * `format` is that of new endpoints, and is missing while `HOOKLINE_POLICY` names one that has yet to be added.
 * `root` is the path under which a proxy serves the API.
 */
export function* openApiDocument(
  routes: RouteReference,
  catalogue: EventTypeRow[],
  format: CompiledFormat | undefined,
  root: string,
): Sliced<object> {
  const schemas = { ...routes.schemas };
  const webhooks =
    format && (yield* mapInSlices(catalogue, (type) => [type.name, describeWebhook(type, format, schemas)] as const));
  return {
    openapi: '3.1.0',
    info: {
      title: 'Hookline',
      version: API_VERSION,
      description: GUIDE,
      license: { name: 'MIT', identifier: 'MIT' },
    },
    servers: [{ url: root || '/' }],
    security: [{ key: [] }],
    paths: routes.paths,
    webhooks: webhooks && Object.fromEntries(webhooks),
    components: { securitySchemes: { key: { type: 'http', scheme: 'bearer' } }, schemas },
  };
}
