import http from 'node:http';
import https from 'node:https';
import { createSecureContext, type SecureContext } from 'node:tls';
import { LIMITS, type DeliveryError } from '@hookline/contract';
import got, { type RequestError, type Response } from 'got';
import { createAgents, type Agents, type GuardedOptions } from './agents.ts';
import { watchAnswer } from './answer-bytes.ts';
import { Connection, ownFaultIn, type Route } from './connection.ts';
import { dialDirectly, type Dial } from './dial.ts';
import type { AddressGuard } from './guard.ts';
import { Origins, type Target, type Turn } from './origins.ts';
import { EgressProxy, ProxyUnavailableError } from './proxy.ts';
import { OFFER } from './tls-identity.ts';

export interface Post extends Target {
  method?: 'POST' | 'PUT';
  headers: Record<string, string>;
  /** Sends the headers' names as they are written, and not in lower case. */
  keepsCase?: boolean;
  body: Buffer;
  timeoutMs: number;
  /** From `performance.now()`, if part of the timeout is used up. */
  deadline?: number;
  /** For an answer whose body matters: up to this much is read, for as long as the timeout allows. */
  neededBytes?: number;
  /** Asks for the `exchange` of a success too. */
  wantsExchange?: boolean;
}

/** The headers as they went and came, with their secrets. */
export interface Exchange {
  request: http.OutgoingHttpHeaders;
  /** Missing if they did not arrive. */
  response: http.IncomingHttpHeaders | undefined;
  /** Whether the response's body had more than was kept. */
  truncated: boolean;
}

export interface SendResult {
  /** Null if no answer came. */
  status: number | null;
  body: Buffer | null;
  retryAfter: string | undefined;
  /** Null for a 2xx. */
  error: DeliveryError | null;
  /** Of a failure. Missing if there was no request to make. */
  exchange?: Exchange;
}

export interface SenderOptions {
  guard: AddressGuard;
  proxyUrl?: string;
  /** What is reached without the proxy. */
  noProxy?: readonly string[];
  dial?: Dial;
  /** Trusted in place of Node's authorities. */
  ca?: string;
}

/** The status decides the outcome, so a slow body is not worth a slot for longer than this. */
const BODY_WAIT_MS = 2000;
const CLOSED_BY_PEER = new Set(['ECONNRESET', 'EPIPE']);
/** A close that crossed our request on its way arrives within a round trip. A later one is the receiver's answer. */
const CROSSING_MS = 1000;
const MAX_HEADER_BYTES = 64 * 1024;

const client = got.extend({
  method: 'POST',
  // Some frameworks answer 406 to a request without it.
  headers: { accept: '*/*' },
  retry: { limit: 0 },
  followRedirect: false,
  decompress: false,
  throwHttpErrors: false,
});

/** got's own option would put every name in lower case. Of two names that differ only in case, Node sends the later. */
function withOwnHeaders(headers: http.OutgoingHttpHeaders, post: Post): http.OutgoingHttpHeaders {
  for (const name in post.headers) headers[post.keepsCase ? name : name.toLowerCase()] = post.headers[name];
  return headers;
}

function answered(status: number, retryAfter: string | undefined, chunks: Buffer[], maxBytes: number): SendResult {
  const hint = status >= 300 && status < 400 ? ' Redirects are not followed.' : '';
  return {
    status,
    body: Buffer.concat(chunks).subarray(0, maxBytes),
    retryAfter,
    error:
      status >= 200 && status < 300
        ? null
        : { code: 'http_status', message: `The endpoint answered ${status}.${hint}` },
  };
}

const unanswered = (error: DeliveryError): SendResult => ({ status: null, body: null, retryAfter: undefined, error });

export class Sender {
  /** Connections to brokers go the same way, and trust the same authorities. */
  readonly route: Route;
  readonly secureContext: SecureContext;
  readonly #pooled: Agents;
  readonly #fresh: Agents;

  constructor(options: SenderOptions) {
    const proxy = options.proxyUrl ? new EgressProxy(options.proxyUrl, options.noProxy) : undefined;
    this.route = { guard: options.guard, dial: options.dial ?? dialDirectly, proxy, origins: new Origins() };
    this.secureContext = createSecureContext({ ca: options.ca, ...OFFER });
    this.#pooled = createAgents(true, this.secureContext);
    this.#fresh = createAgents(false, this.secureContext);
  }

  /** Workspaces share the event loop by taking a turn before each `send`. */
  awaitTurn(target: Target, bytes: number, options?: { isWarm: boolean }): Promise<Turn> {
    return this.route.origins.awaitTurn(target, bytes, options);
  }

  /** Whatever the endpoint does is a result. It rejects only for a fault of our own. */
  async send(post: Post): Promise<SendResult> {
    const deadline = post.deadline ?? performance.now() + post.timeoutMs;
    // A receiver may close an idle socket just as it is reused. That says nothing about its health.
    return (
      (await this.#post(post, deadline, this.#pooled)) ??
      ((await this.#post(post, deadline, this.#fresh)) as SendResult)
    );
  }

  close(): void {
    for (const agents of [this.#pooled, this.#fresh]) {
      agents['http:'].destroy();
      agents['https:'].destroy();
    }
  }

  /** Gives nothing if a reused socket turned out to be closed. */
  #post(post: Post, deadline: number, agents: Agents): Promise<SendResult | undefined> {
    return new Promise((resolve, reject) => {
      // An idle socket keeps its connector, which therefore gets nothing of the body.
      const { workspaceKey, url: to, identity } = post;
      const connector = new Connection(this.route, to, { workspaceKey, url: to, identity });
      const maxBytes = post.neededBytes ?? LIMITS.responseBytes;
      const secure = post.url.protocol === 'https:';
      const start = performance.now();
      const chunks: Buffer[] = [];
      let received = 0;
      let request: http.ClientRequest | undefined;
      let response: Response | undefined;
      let statusSoFar: (() => number | undefined) | undefined;

      const stream = client(post.url, {
        isStream: true,
        body: post.body,
        // The agent and the connector carry the address guard. Node copies its options several times for each
        // request, so the thirty others that got offers, all unset, are left out.
        request: (url, { method, headers }) => {
          request = (secure ? https : http).request(url, {
            method: post.method ?? method,
            headers: withOwnHeaders(headers as http.OutgoingHttpHeaders, post),
            agent: agents[secure ? 'https:' : 'http:'],
            connector,
            maxHeaderSize: MAX_HEADER_BYTES,
          } as GuardedOptions);
          statusSoFar = watchAnswer(request, workspaceKey);
          return request;
        },
      });
      // No cache is used. With the default here, Node 20 takes 60 µs longer to build got's options for each request.
      stream.options.cacheOptions = {};

      const exchange = (): Exchange => ({
        request: request?.getHeaders() ?? post.headers,
        response: response?.headers,
        truncated: response !== undefined && (received > maxBytes || !response.complete),
      });

      function finish(withoutAnswer: () => SendResult | Error | undefined): void {
        clearTimeout(timer);
        const status = response?.statusCode ?? statusSoFar?.();
        const result = status ? answered(status, response?.headers['retry-after'], chunks, maxBytes) : withoutAnswer();
        if (result instanceof Error) reject(result);
        else resolve(result && (result.error || post.wantsExchange) ? { ...result, exchange: exchange() } : result);
        connector.giveUp();
        stream.destroy();
      }

      function stop(): void {
        finish(() =>
          connector.phase === 'proxy'
            ? new ProxyUnavailableError('it did not accept a connection in time')
            : unanswered(connector.explainTimeout(post.timeoutMs)),
        );
      }

      let timer = setTimeout(stop, deadline - performance.now());
      stream.once('response', (head: Response) => {
        response = head;
        if (head.complete || post.neededBytes) return;
        clearTimeout(timer);
        timer = setTimeout(stop, Math.min(BODY_WAIT_MS, deadline - performance.now()));
      });
      stream.on('data', (chunk: Buffer) => {
        chunks.push(chunk);
        received += chunk.length;
        // A body that has wholly arrived is read to its end, which keeps the socket for the next request.
        if (received > maxBytes && !response?.complete) stop();
      });
      // With TLS, Node tells that a request is written only at the end of the loop's pass, and a busy worker may have read
      // the answer by then. Until it is told, the socket counts as in use, and stopping would close it.
      stream.once('end', () => (request?.writableFinished ? stop() : setImmediate(stop)));
      stream.on('error', ({ code, cause }: RequestError) =>
        finish(() => {
          const ownFault = ownFaultIn(code, cause);
          if (ownFault) return ownFault;
          const crossed = request?.reusedSocket && CLOSED_BY_PEER.has(code) && performance.now() - start < CROSSING_MS;
          return crossed ? undefined : unanswered(connector.explain(code, cause));
        }),
      );
    });
  }
}
