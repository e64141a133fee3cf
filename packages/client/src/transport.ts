import { toJson } from '@hookline/contract/json-text';
import type { CallOptions } from './operations.ts';

export interface ClientOptions {
  /** Where Hookline is, without `/api/v1`. */
  url: string;
  key?: string;
  /** With the admin key: the workspace that calls are for. */
  workspaceId?: string;
  /** How often a call that is safe to repeat is tried again. 5 unless given. */
  retries?: number;
  /** For each try. 30 seconds unless given. */
  timeoutMs?: number;
}

export class HooklineError extends Error {
  override readonly name = 'HooklineError';

  constructor(
    /** The API's error code; `NO_ANSWER` if none came, and `BAD_ANSWER` if it was not Hookline's. */
    readonly code: string,
    message: string,
    readonly status?: number,
    readonly requestId?: string,
    /** The first field at fault, such as `events[3].type`. */
    readonly field?: string,
    /** In a refused batch, the position of the event at fault. */
    readonly index?: number,
  ) {
    super(message);
  }
}

export interface Call extends CallOptions {
  params?: Record<string, string>;
  query?: Record<string, string | number | undefined>;
  body?: unknown;
  idempotencyKey?: string;
}

const MAX_WAIT_MS = 10_000;

export function wait(ms: number, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const abort = (): void => {
      clearTimeout(timer);
      reject(signal?.reason as Error);
    };
    const timer = setTimeout(() => {
      signal?.removeEventListener('abort', abort);
      resolve();
    }, ms);
    signal?.addEventListener('abort', abort, { once: true });
  });
}

function errorIn(
  text: string,
): { code?: unknown; message?: unknown; request_id?: string; field?: string; index?: number } | undefined {
  try {
    return (JSON.parse(text) as { error?: object }).error;
  } catch {
    return undefined;
  }
}

function refusal(status: number, text: string): HooklineError {
  const error = errorIn(text);
  if (typeof error?.code === 'string' && typeof error.message === 'string')
    return new HooklineError(error.code, error.message, status, error.request_id, error.field, error.index);
  return new HooklineError(
    'BAD_ANSWER',
    `The server answered ${status}, and not as Hookline does. Check the URL.`,
    status,
  );
}

function noAnswer(url: string, error: unknown): HooklineError {
  const { message, cause } = error as Error & { cause?: { code?: string; message?: string } };
  return new HooklineError(
    'NO_ANSWER',
    `Hookline did not answer at ${url} (${cause?.code ?? cause?.message ?? message}).`,
  );
}

/** A URL loses an empty or dotted segment, and the call would then go to another route. */
function segment(name: string, value: string = ''): string {
  if (/^\.{0,2}$/.test(value))
    throw new HooklineError('VALIDATION_FAILED', `${name}: ${JSON.stringify(value)} is not an id.`);
  return encodeURIComponent(value);
}

/** `fetch` sends a header's characters as single bytes, and Hookline reads those as UTF-8. */
const asHeaderBytes = (text: string): string => String.fromCharCode(...new TextEncoder().encode(text));

/** Gives the answer's text. A 429 is always tried again, since nothing was done; other faults only if `repeatable`. */
export async function send(
  options: ClientOptions,
  operation: string,
  call: Call,
  repeatable: boolean,
): Promise<string> {
  const [method = '', template = ''] = operation.split(' ');
  const path = template.replace(/\{(\w+)\}/g, (_match, name: string) => segment(name, call.params?.[name]));
  const query = Object.entries(call.query ?? {}).flatMap(([name, value]) =>
    value === undefined ? [] : [[name, String(value)] as [string, string]],
  );
  const url = `${options.url.replace(/\/+$/, '')}/api/v1${path}${query.length > 0 ? '?' : ''}${new URLSearchParams(query).toString()}`;
  const workspaceId = call.workspaceId ?? options.workspaceId;
  const body = call.body === undefined ? undefined : toJson(call.body);
  const headers = new Headers({
    ...(options.key && { authorization: `Bearer ${options.key}` }),
    ...(workspaceId && { 'workspace-id': workspaceId }),
    ...(call.idempotencyKey && { 'idempotency-key': asHeaderBytes(call.idempotencyKey) }),
    ...(body && { 'content-type': 'application/json' }),
  });

  for (let tries = 0; ; tries++) {
    let error: HooklineError;
    let askedMs = 0;
    try {
      const timeout = AbortSignal.timeout(options.timeoutMs ?? 30_000);
      const response = await fetch(url, {
        method,
        headers,
        body,
        // Following one would turn a publish into a read of the feed, which succeeds.
        redirect: 'manual',
        signal: call.signal ? AbortSignal.any([call.signal, timeout]) : timeout,
      });
      const text = await response.text();
      if (response.status === 204 || (response.ok && response.headers.get('content-type')?.includes('json')))
        return text;
      error = refusal(response.status, text);
      askedMs = Number(response.headers.get('retry-after')) * 1000 || 0;
    } catch (cause) {
      call.signal?.throwIfAborted();
      error = noAnswer(options.url, cause);
    }
    const mayPass = error.status === 429 || (repeatable && (error.status ?? 500) >= 500);
    if (!mayPass || tries >= (options.retries ?? 5)) throw error;
    call.onRetry?.(error);
    await wait(Math.min(Math.max(askedMs, 250 * 2 ** tries) * (1 + Math.random() / 4), MAX_WAIT_MS), call.signal);
  }
}
