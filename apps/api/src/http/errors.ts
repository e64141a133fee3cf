import { ApiError, ERROR_STATUS } from '@hookline/contract';
import { isUnavailable, MissingKeyError } from '@hookline/db/reads';
import { errorMessage, throttledWarning, type Logger } from '@hookline/runtime';
import type { ErrorRequestHandler, Request } from 'express';
import { sendJson } from './respond.ts';

export function answerUnknownPath(request: Request): never {
  throw new ApiError('NOT_FOUND', `There is no route ${request.method} ${request.path.slice(0, 200)}. See /guide.`);
}

/** An endpoint has a field `events` too. */
function indexInBatch({ path }: Request, field: string = ''): number | undefined {
  const index = /\/events\/batch\/?$/i.test(path) ? /^events\[(\d+)\]/.exec(field)?.[1] : undefined;
  return index === undefined ? undefined : Number(index);
}

export function answerError(logger: Logger): ErrorRequestHandler {
  const warn = throttledWarning(logger, 'Postgres does not answer; requests get 503');

  function toApiError(error: unknown, requestId: string): ApiError {
    if (error instanceof ApiError) return error;
    if (error instanceof MissingKeyError)
      return new ApiError('UNAVAILABLE', 'A stored secret cannot be read now.', undefined, error.message);
    // Express marks the faults of a request with a status.
    const { status = 500 } = Object(error) as { status?: number };
    if (status < 500)
      return new ApiError(
        status === 404 ? 'NOT_FOUND' : 'BAD_REQUEST',
        `The request cannot be read: ${errorMessage(error).slice(0, 200)}`,
      );
    if (isUnavailable(error)) {
      warn(error);
      return new ApiError('UNAVAILABLE', 'The database does not answer. Try again shortly.');
    }
    logger.error({ err: error, request_id: requestId }, 'request failed');
    return new ApiError('INTERNAL', 'The server failed. Its log has the cause, under this request_id.');
  }

  return (error: unknown, request, response, _next) => {
    const { requestId } = response.locals;
    const { code, field, forOperator, message: forAnyone } = toApiError(error, requestId);
    const message = forOperator && response.locals.seesSettings ? `${forAnyone} ${forOperator}` : forAnyone;
    if (response.headersSent) return void response.destroy();
    if (code === 'RATE_LIMITED' || code === 'UNAVAILABLE') response.setHeader('retry-after', '1');
    if (code === 'REQUEST_TIMEOUT') response.setHeader('connection', 'close');
    response.locals.logged = { error_code: code };
    sendJson(response, ERROR_STATUS[code], {
      error: { code, message, request_id: requestId, field, index: indexInBatch(request, field) },
    });
  };
}
