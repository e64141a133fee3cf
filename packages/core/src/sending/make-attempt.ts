import { originOf, versionOf, type DeliveryError, type Policy } from '@hookline/contract';
import { dataAt, type EndpointSettings } from '@hookline/db';
import { Destinations, type Outcome as SentOutcome, type Sender, type Turn } from '@hookline/egress';
import { chargeLoopTime, inSlices, maskEchoes, tracesOf, type Release, type Sliced } from '@hookline/runtime';
import { atOnce, RenderError } from '@hookline/signing/formats';
import type { Context } from '../context.ts';
import type { Formats } from '../formats/format-cache.ts';
import type { StoredHeaders } from '../log/deliveries.ts';
import { isTest } from '../owed/states.ts';
import type { DueDelivery } from './claims.ts';
import { CostlyRequests } from './costly-requests.ts';
import type { Recipient } from './recipients.ts';
import { RequestWriter, type WrittenRequest } from './request-writer.ts';
import type { Outcome } from './retry-schedule.ts';
import { StallWatch } from './stall-watch.ts';
import { toStoredHeaders } from './stored-headers.ts';

export interface Sendable extends Recipient {
  delivery: DueDelivery;
  formats: Formats;
}

export interface FinishedAttempt extends Outcome {
  delivery: DueDelivery;
  workspaceId: string;
  policy: Policy;
  /** The endpoint's stored URL when the attempt started. */
  url: string;
  /** The same without its query, which may hold a secret. */
  loggedUrl: string;
  host: string;
  headers: StoredHeaders | undefined;
  body: Buffer | null;
  startedAt: Date;
  endedAt: Date;
  durationMs: number;
}

/** What is stored of an answer, and may repeat a secret. */
type Answer = Pick<FinishedAttempt, 'headers' | 'error' | 'body'>;

interface Prepared {
  startedAt: Date;
  request: WrittenRequest | RenderError;
  /** How much larger the body is than its payload. */
  grownBy: number;
  release?: Release;
}

/** What a failure takes of the event loop beyond a success, for its transaction and its retry. */
const FAILURE_MS = 1;
/**
 * An endpoint is warm for so long after a success in this worker, which then probably has a socket to it. That is not
 * the gate's "quick", which all workers share, and which says how soon an endpoint answers, whatever the answer.
 */
const WARM_FOR_MS = 2000;

/** A service's reason is its own text, and may repeat a header. */
const withoutEchoes = (error: DeliveryError, traces: string[]): DeliveryError => ({
  ...error,
  message: String(maskEchoes(Buffer.from(error.message), traces)),
});

/** Builds a delivery's request, signs it and sends it. */
export class AttemptMaker {
  readonly #stalls = new StallWatch();
  readonly #costly = new CostlyRequests();
  /** A change to an endpoint makes a new object of it, so this needs no invalidation. */
  readonly #writers = new WeakMap<EndpointSettings, RequestWriter>();
  readonly #succeededAt = new WeakMap<EndpointSettings, number>();
  readonly #destinations: Destinations;

  constructor(
    private readonly context: Context,
    private readonly sender: Sender,
  ) {
    this.#destinations = new Destinations({ sender, clock: context.clock, settings: context.settings });
  }

  /** Rejects for a fault of our own, which is no attempt. Gives nothing while there is no room for the body. */
  async make(sendable: Sendable, onStart: () => void): Promise<FinishedAttempt | undefined> {
    const { clock } = this.context;
    const { delivery, workspace, endpoint } = sendable;
    const writer = this.#writerOf(sendable);
    const { url } = writer;
    const write = (): Sliced<Prepared> => this.#write(writer, sendable);
    const prepared = writer.isCheap
      ? atOnce(write())
      : await this.#costly.write(workspace.key, delivery.dataBytes, write);
    if (!prepared) return undefined;
    onStart();
    const { startedAt, request, release } = prepared;
    // The body is a copy, and one is enough to hold while a slow receiver thinks.
    delivery.data = delivery.dataBefore = null;

    const start = performance.now();
    const { exchange, status, retryAfter, body, error, final, gone }: SentOutcome =
      request instanceof RenderError
        ? {
            status: null,
            retryAfter: undefined,
            body: null,
            error: { code: 'template' as const, message: request.message },
            // The same event and template would fail in the same way again.
            final: true,
          }
        : await this.#destinations
            .send(
              {
                workspaceKey: workspace.key,
                url,
                identity: writer.identity,
                headers: request.headers,
                keepsCase: writer.keepsCase,
                body: request.body,
                timeoutMs: workspace.policy.timeout_seconds * 1000,
                wantsExchange: isTest(delivery),
                delivery,
                brand: endpoint.brand,
                awsExternalId: workspace.awsExternalId,
              },
              writer.address,
            )
            .finally(release);
    if (error && status === null && this.#stalls.stalledSince(start))
      throw new Error('This worker stalled during the request.');

    if (error) chargeLoopTime(workspace.key, FAILURE_MS);
    else this.#succeededAt.set(endpoint, performance.now());
    const durationMs = Math.round(performance.now() - start);
    const endedAt = clock.now();
    function* mask(): Sliced<Answer> {
      const traces = [...tracesOf(...(request instanceof RenderError ? [] : request.signatures)), ...writer.traces];
      return {
        headers: exchange && (yield* toStoredHeaders(exchange, endpoint, writer.format, traces)),
        error: error?.code === 'destination' ? withoutEchoes(error, traces) : error,
        body: maskEchoes(body, traces),
      };
    }
    // Most answers are a success with no body, and have nothing to mask.
    const answer: Answer =
      exchange || body?.length ? await inSlices(workspace.key, mask()) : { headers: undefined, error, body };
    return {
      delivery,
      workspaceId: workspace.id,
      policy: workspace.policy,
      url: endpoint.url,
      loggedUrl: originOf(url) + url.pathname,
      host: url.host,
      startedAt,
      endedAt,
      durationMs,
      status,
      retryAfter,
      final,
      gone,
      headers: answer.headers,
      error: answer.error,
      body: answer.body,
    };
  }

  /** Waits for the workspace's turn at the event loop. */
  async awaitTurn(sendable: Sendable): Promise<Turn> {
    const { url, identity } = this.#writerOf(sendable);
    const { workspace, endpoint, delivery } = sendable;
    const isWarm = performance.now() - (this.#succeededAt.get(endpoint) ?? -Infinity) < WARM_FOR_MS;
    return this.sender.awaitTurn({ workspaceKey: workspace.key, url, identity }, delivery.dataBytes, { isWarm });
  }

  /** Gets the endpoint's OAuth2 token ahead of an attempt, if it needs one. The attempt reports a failure. */
  async fetchToken(sendable: Sendable): Promise<void> {
    const { address, identity, fixedHeaders: headers } = this.#writerOf(sendable);
    const { key: workspaceKey, policy } = sendable.workspace;
    const timeoutMs = policy.timeout_seconds * 1000;
    await this.#destinations.http.fetchToken({ workspaceKey, identity, headers, timeoutMs }, address);
  }

  close(): void {
    this.#stalls.close();
    this.#destinations.close();
  }

  #writerOf({ endpoint, formats }: Sendable): RequestWriter {
    const format = formats.get(endpoint.format);
    if (!format) throw new Error(`There is no format ${endpoint.format}.`);
    const kept = this.#writers.get(endpoint);
    if (kept?.format === format) return kept;
    const writer = new RequestWriter(this.context.keyring, endpoint, format, this.context.clock.now());
    this.#writers.set(endpoint, writer);
    return writer;
  }

  *#write(writer: RequestWriter, { delivery, workspace, endpoint }: Sendable): Sliced<Prepared> {
    if (!delivery.data) throw new Error(`The event ${delivery.eventId} has no data.`);
    const { clock } = this.context;
    const event = {
      id: delivery.eventId,
      type: delivery.eventType,
      createdAt: delivery.eventCreatedAt,
      sequence: delivery.eventSequence,
      data: dataAt({ data: delivery.data, dataBefore: delivery.dataBefore }, versionOf(endpoint, workspace)),
      workspaceId: workspace.id,
      resourceId: delivery.eventResourceId,
      idempotencyKey: delivery.eventIdempotencyKey,
    };
    try {
      const body = yield* writer.render(event);
      const startedAt = clock.now();
      const request = writer.sign(event, body, {
        deliveryId: delivery.id,
        number: delivery.attemptCount + 1,
        startedAt,
      });
      return { startedAt, request, grownBy: body.length - event.data.length };
    } catch (error) {
      if (error instanceof RenderError) return { startedAt: clock.now(), request: error, grownBy: 0 };
      throw error;
    }
  }
}
