export const ERROR_STATUS = {
  INVALID_JSON: 400,
  BAD_REQUEST: 400,
  UNKNOWN_VERSION: 400,
  UNAUTHORIZED: 401,
  FORBIDDEN: 403,
  NOT_FOUND: 404,
  METHOD_NOT_ALLOWED: 405,
  REQUEST_TIMEOUT: 408,
  ALREADY_EXISTS: 409,
  IDEMPOTENCY_CONFLICT: 409,
  ENDPOINT_DISABLED: 409,
  EVENT_ERASED: 409,
  EVENT_CANCELLED: 409,
  FORMAT_BUILT_IN: 409,
  FORMAT_IN_USE: 409,
  CURSOR_EXPIRED: 410,
  PAYLOAD_TOO_LARGE: 413,
  VALIDATION_FAILED: 422,
  HOST_NOT_ALLOWED: 422,
  HTTPS_REQUIRED: 422,
  ENDPOINT_LIMIT: 422,
  SCHEMA_MISMATCH: 422,
  UNKNOWN_EVENT_TYPE: 422,
  RATE_LIMITED: 429,
  INTERNAL: 500,
  UNAVAILABLE: 503,
} as const;

export type ErrorCode = keyof typeof ERROR_STATUS;

/** A refusal that the caller is shown. Its message names the field and the fix. */
export class ApiError extends Error {
  constructor(
    readonly code: ErrorCode,
    message: string,
    /** The path of the field at fault, such as `events[3].type`. */
    readonly field?: string,
    /** More of the message, which names a setting. Where the operator has a brand, its customers are not shown it. */
    readonly forOperator?: string,
  ) {
    super(message);
  }
}

export function invalid(field: string, problem: string): ApiError {
  return new ApiError('VALIDATION_FAILED', `${field}: ${problem}`, field);
}

export function notFound(what: string, id: string): ApiError {
  return new ApiError('NOT_FOUND', `There is no ${what} ${JSON.stringify(id)}.`);
}
