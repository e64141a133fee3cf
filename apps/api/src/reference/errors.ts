import { ERROR_STATUS, keepsAnswer, type ErrorCode, type Route } from '@hookline/contract';

const MEANINGS: Record<ErrorCode, string> = {
  INVALID_JSON: 'The body is not one JSON object in UTF-8.',
  BAD_REQUEST: 'The request cannot be read.',
  UNKNOWN_VERSION: 'The version header names a version that does not exist.',
  UNAUTHORIZED: 'The key is missing, wrong, revoked or expired.',
  FORBIDDEN: 'The key may not do this.',
  NOT_FOUND: 'There is no such thing in this workspace.',
  METHOD_NOT_ALLOWED: 'The path does not take this method.',
  REQUEST_TIMEOUT: 'The body took more than 120 s to arrive.',
  ALREADY_EXISTS: 'The id is taken.',
  IDEMPOTENCY_CONFLICT: 'The idempotency key was used for another request.',
  ENDPOINT_DISABLED: 'The endpoint must be enabled first.',
  EVENT_ERASED: "The event's data has been erased.",
  EVENT_CANCELLED: 'The event has been cancelled, so only the role `admin` can send it.',
  FORMAT_BUILT_IN: 'A built-in format cannot be changed.',
  FORMAT_IN_USE: 'An endpoint or a policy names the format.',
  CURSOR_EXPIRED: 'The events after the cursor have been purged, or the feed has been restored from a backup.',
  PAYLOAD_TOO_LARGE: 'The request is over a limit of size.',
  VALIDATION_FAILED: 'A field is wrong. The message names it, and the fix.',
  HOST_NOT_ALLOWED: 'The URL leads to an address that is not public.',
  HTTPS_REQUIRED: 'The URL must start with `https://`.',
  ENDPOINT_LIMIT: 'The workspace has as many endpoints as its policy allows.',
  SCHEMA_MISMATCH: "The event's data does not fit its type's schema.",
  UNKNOWN_EVENT_TYPE: 'The type is not in the catalogue.',
  RATE_LIMITED: 'There are too many requests. Wait for `Retry-After`, and try again.',
  INTERNAL: 'This is a bug. The log has its cause under the `request_id`.',
  UNAVAILABLE: 'The server cannot do this now. Wait for `Retry-After`, and try again.',
};

const ALL_CODES = Object.keys(MEANINGS) as ErrorCode[];
const PUBLISHING: ErrorCode[] = ['NOT_FOUND', 'IDEMPOTENCY_CONFLICT', 'SCHEMA_MISMATCH', 'UNKNOWN_EVENT_TYPE'];
const URL_RULES: ErrorCode[] = ['HOST_NOT_ALLOWED', 'HTTPS_REQUIRED'];
const FORMAT_RULES: ErrorCode[] = ['FORMAT_BUILT_IN', 'FORMAT_IN_USE'];

/** By route: what does not follow from its access, its path or its body. */
const OWN_CODES: Record<string, ErrorCode[]> = {
  createWorkspace: ['ALREADY_EXISTS'],
  createApiKey: ['ALREADY_EXISTS'],
  putFormat: FORMAT_RULES,
  deleteFormat: FORMAT_RULES,
  publish: PUBLISHING,
  publishBatch: PUBLISHING,
  listEvents: ['CURSOR_EXPIRED'],
  createEndpoint: [...URL_RULES, 'ENDPOINT_LIMIT', 'ALREADY_EXISTS'],
  updateEndpoint: [...URL_RULES, 'ALREADY_EXISTS'],
  previewBody: ['EVENT_ERASED'],
  redeliver: ['ENDPOINT_DISABLED', 'EVENT_ERASED', 'EVENT_CANCELLED'],
  sendEvent: ['ENDPOINT_DISABLED', 'EVENT_ERASED', 'EVENT_CANCELLED'],
  recover: ['ENDPOINT_DISABLED'],
  createFreeze: ['NOT_FOUND'],
  createCancellation: ['NOT_FOUND'],
  createErasure: ['NOT_FOUND'],
};

export const ERROR_TABLE = [
  '| Status | Code | Meaning |',
  '| --- | --- | --- |',
  ...ALL_CODES.map((code) => `| ${ERROR_STATUS[code]} | \`${code}\` | ${MEANINGS[code]} |`),
].join('\n');

/** The refusals that a caller of the route should expect, as OpenAPI's responses. `schema` is that of any error. */
export function describeRefusals(name: string, route: Route, schema: object): Record<string, object> {
  const codes = new Set<ErrorCode>(OWN_CODES[name]);
  const add = (applies: unknown, ...more: ErrorCode[]): void => {
    if (applies) for (const code of more) codes.add(code);
  };
  add(true, 'VALIDATION_FAILED');
  add(route.access !== 'public', 'UNAUTHORIZED', 'RATE_LIMITED', 'UNAVAILABLE');
  add(!['public', 'any'].includes(route.access), 'FORBIDDEN');
  add(route.path.includes('{'), 'NOT_FOUND');
  add(keepsAnswer(route), 'IDEMPOTENCY_CONFLICT');
  add(route.body, 'INVALID_JSON', 'PAYLOAD_TOO_LARGE');

  const responses: Record<string, object> = {};
  for (const status of new Set(Array.from(codes, (code) => ERROR_STATUS[code]))) {
    const own = ALL_CODES.filter((code) => codes.has(code) && ERROR_STATUS[code] === status);
    const examples = own.map((code) => [
      code,
      { value: { error: { code, message: MEANINGS[code], request_id: 'req_…' } } },
    ]);
    responses[status] = {
      description: own.map((code) => `\`${code}\`: ${MEANINGS[code]}`).join('\n\n'),
      content: { 'application/json': { schema, examples: Object.fromEntries(examples) as object } },
    };
  }
  return responses;
}
