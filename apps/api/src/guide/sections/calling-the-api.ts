import { API_BASE, LIMITS, ROUTES, type Route } from '@hookline/contract';
import { code, table, text, type Section } from '../markdown.ts';
import { isForCustomers } from '../openapi.ts';
import type { Reader } from '../reader.ts';

export function callingTheApi({ publicUrl }: Reader): Section {
  const routes = Object.values<Route>(ROUTES).filter(isForCustomers);
  const summaryOf = ({ summary }: Route): string =>
    summary.replace(/[^`]+|`[^`]*`/g, (piece) => (piece.startsWith('`') ? piece : text(piece)));
  return {
    title: 'Call the API',
    blocks: [
      `Every path in this guide is under ${code(publicUrl + API_BASE)}. Send your key as \`Authorization: Bearer <key>\`. Reading needs a key with the scope \`read\`, and a change needs \`write\`.`,
      [
        '- A list takes `limit` and `cursor`, and answers with `data`, `has_more` and `next_cursor`.',
        '- A refusal has the body `{"error": {"code", "message", "request_id"}}`. The message names the field and the fix.',
        `- A key may make ${LIMITS.requestsPerSecond} requests a second. After a 429 or a 503, wait for \`Retry-After\` and try again.`,
        '- With an `Idempotency-Key` header, a `POST` that is repeated within 24 hours gets the first answer, and does nothing twice.',
        '- An endpoint\'s `filter`, such as `{"data.amount": {"$gte": 100}}`, narrows down its events. The operators are `$eq`, `$ne`, `$in`, `$nin`, `$gt`, `$gte`, `$lt`, `$lte` and `$exists`.',
      ].join('\n'),
      `[The OpenAPI document](<${publicUrl}/guide/openapi.json>) has every field of these routes, and of the event types.`,
      table(
        ['Route', 'Does'],
        routes.map((route) => [code(`${route.method.toUpperCase()} ${route.path}`), summaryOf(route)]),
      ),
    ],
  };
}
