import { API_VERSION, type Route } from '@hookline/contract';
import type { Sliced } from '@hookline/runtime';
import { describeRoutes, openApiDocument, type RouteReference } from '../reference/openapi.ts';
import { text } from './markdown.ts';
import { providerOf, type Reader } from './reader.ts';

/** Publishing is for the operator's application, and signing in for its staff. */
export const isForCustomers = ({ access, path }: Route): boolean =>
  ['read', 'write', 'any'].includes(access) || path === '/source-ips';

let routes: RouteReference | undefined;

export function* customersOpenApi(reader: Reader): Sliced<object> {
  const { types, format, publicUrl } = reader;
  routes ??= describeRoutes(isForCustomers);
  return {
    ...(yield* openApiDocument(routes, types, format, publicUrl)),
    info: {
      title: `${providerOf(reader)} webhook API`,
      version: API_VERSION,
      description: `Manages your endpoints, and reads the events that ${text(providerOf(reader))} has for you. Start with [the guide](<${publicUrl}/guide>).`,
    },
  };
}
