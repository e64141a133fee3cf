import { ERROR_TABLE } from './errors.ts';

/** What the reference says before its routes, in Markdown. */
export const GUIDE = `
Send \`Authorization: Bearer <key>\`. The admin key and operator keys name their workspace in the header \`Workspace-Id\`.
Lists take \`limit\` and \`cursor\`. Answers may gain fields, so ignore those that you do not know. \`/v2/webhooks\` is an
alias of \`/api/v1/webhook-endpoints\`, with the status of a delivery in capitals.

# A first request

\`\`\`sh
curl "$HOOKLINE_URL/api/v1/events" -H "Authorization: Bearer $HOOKLINE_KEY" \\
  -H 'Workspace-Id: cus_17' -H 'Idempotency-Key: inv_41:paid' \\
  -d '{"type": "invoice.paid", "data": {"amount": "49.00"}}'
\`\`\`

The answer is 202 once the event is stored. After a 503 or a lost answer, repeat the request with the same idempotency key.

# Patterns and filters

An endpoint's \`events\` lists what it receives: a type such as \`invoice.paid\`, a prefix such as \`invoice.*\`, or \`*\`.

Its \`filter\` has conditions on the event's data, and all of them must hold:

\`\`\`json
{ "data.amount": { "$gte": 100 }, "data.currency": "EUR", "data.items.0.sku": { "$exists": true } }
\`\`\`

The operators are \`$eq\`, \`$ne\`, \`$in\`, \`$nin\`, \`$gt\`, \`$gte\`, \`$lt\`, \`$lte\` and \`$exists\`. A number is compared with a
decimal string by its value. A missing field passes only \`$ne\`, \`$nin\` and \`$exists: false\`.

# Signatures

Each delivery is a signed POST. Verify the signature over the bytes of the body as they arrived, compare it in constant
time, and refuse a timestamp that is more than five minutes off. A delivery may arrive twice, so remember the ids you have seen.

| Format | Header | HMAC-SHA256 over | Key |
| --- | --- | --- | --- |
| \`combined\` | \`Hookline-Signature: t=<timestamp>,v1=<hex>\` | \`<timestamp>.<body>\` | the whole secret |
| \`split\` | \`X-Hookline-Signature: sha256=<hex>\`, with \`X-Hookline-Timestamp\` | \`<timestamp>.<body>\` | the whole secret |
| \`standard\` | \`webhook-signature: v1,<base64>\`, with \`webhook-id\` and \`webhook-timestamp\` | \`<id>.<timestamp>.<body>\` | the part after \`whsec_\`, decoded from base64 |

A provider with its own brand has that in place of \`Hookline\`. \`standard-ed25519\` is like \`standard\`, but is verified with the
endpoint's \`public_key\`. \`GET /api/v1/formats\` gives the definition of every format.

# Rotating a secret

\`POST /api/v1/webhook-endpoints/{id}/rotate-secret\` gives a new secret. Until its \`previous_secret_expires_at\`, each delivery
is signed with both, and a receiver must accept either signature. The old one is a second \`,v1=<hex>\` in \`combined\`, the header
\`X-Hookline-Signature-Previous\` in \`split\`, and a second \`v1,<base64>\` after a space in \`standard\`. A format with room
for one signature has no overlap.

This page is for the operator. Customers get \`/guide\`, which has your brand, and code that verifies in six languages.

# Errors

A refusal has the body \`{"error": {"code", "message", "request_id"}}\`.

${ERROR_TABLE}
`;
