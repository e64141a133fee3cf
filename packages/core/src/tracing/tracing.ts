import { validateHeaderName } from 'node:http';
import { ApiError, type Receipt } from '@hookline/contract';
import { throttledWarning, within, type Logger, type Settings } from '@hookline/runtime';
import {
  defaultTextMapGetter,
  defaultTextMapSetter,
  ROOT_CONTEXT,
  SpanKind,
  SpanStatusCode,
  trace,
  type Attributes,
  type Context as TraceContext,
  type Span,
  type Tracer,
} from '@opentelemetry/api';
import {
  getNumberFromEnv,
  getStringFromEnv,
  parseKeyPairsIntoRecord,
  setGlobalErrorHandler,
  W3CTraceContextPropagator,
} from '@opentelemetry/core';
import { OTLPTraceExporter as JsonExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { OTLPTraceExporter as ProtobufExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import { detectResources, envDetector, resourceFromAttributes } from '@opentelemetry/resources';
import { BasicTracerProvider, BatchSpanProcessor, type SpanExporter } from '@opentelemetry/sdk-trace-base';

interface EndedAttempt {
  delivery: Record<'id' | 'endpointId' | 'eventId' | 'eventType', string> & {
    attemptCount: number;
    eventTraceparent: string | null;
  };
  workspaceId: string;
  status: number | null;
  error: { code: string } | null;
  startedAt: Date;
  endedAt: Date;
}

const EXPORTERS = new Map<string, new () => SpanExporter>([
  ['http/json', JsonExporter],
  ['http/protobuf', ProtobufExporter],
]);
/** How long a shutdown waits for the collector to take the last spans. */
const FLUSH_MS = 3000;

const propagator = new W3CTraceContextPropagator();

/** A `traceparent` that is missing or malformed starts a new trace. */
const parentOf = (traceparent: string | undefined): TraceContext =>
  propagator.extract(ROOT_CONTEXT, { traceparent }, defaultTextMapGetter);

function traceparentOf(span: Span): string | null {
  const headers: { traceparent?: string } = {};
  if (span.isRecording()) propagator.inject(trace.setSpan(ROOT_CONTEXT, span), headers, defaultTextMapSetter);
  return headers.traceparent ?? null;
}

/** A span gets an error's code alone, because a message may quote a payload or a URL. */
function markFailed(span: Span, code: string): void {
  span.setAttribute('error.type', code).setStatus({ code: SpanStatusCode.ERROR });
}

/**
 * An attempt may be made days after its publish, by another process. So the publish span's `traceparent` is stored with
 * its events, and each attempt's span takes it as its parent. Events that were not sampled store none, and cost nothing more.
 */
export class Tracing {
  readonly #tracer: Tracer;

  constructor(private readonly provider: BasicTracerProvider) {
    this.#tracer = provider.getTracer('hookline');
  }

  /** `publish` is given what it must store with the events. */
  async aroundPublish<Published extends { receipt: Receipt }>(
    callersTraceparent: string | undefined,
    publish: (traceparent: string | null) => Promise<Published[]>,
  ): Promise<Published[]> {
    const span = this.#tracer.startSpan('publish', { kind: SpanKind.SERVER }, parentOf(callersTraceparent));
    try {
      const published = await publish(traceparentOf(span));
      span.setAttribute('hookline.event_count', published.length);
      if (published.length === 1) span.setAttribute('hookline.event_id', published[0]?.receipt.id ?? '');
      return published;
    } catch (error) {
      markFailed(span, error instanceof ApiError ? error.code : 'INTERNAL');
      throw error;
    } finally {
      span.end();
    }
  }

  attempted({ delivery, workspaceId, status, error, startedAt, endedAt }: EndedAttempt): void {
    if (delivery.eventTraceparent === null) return;
    const attributes: Attributes = {
      'hookline.workspace_id': workspaceId,
      'hookline.endpoint_id': delivery.endpointId,
      'hookline.event_id': delivery.eventId,
      'hookline.event_type': delivery.eventType,
      'hookline.delivery_id': delivery.id,
      'hookline.attempt': delivery.attemptCount + 1,
      'http.response.status_code': status ?? undefined,
    };
    const options = { kind: SpanKind.CLIENT, startTime: startedAt, attributes };
    const span = this.#tracer.startSpan('attempt', options, parentOf(delivery.eventTraceparent));
    if (error) markFailed(span, error.code);
    span.end(endedAt);
  }

  /** Spans that the collector does not take are lost, which is no reason to fail a shutdown. */
  async close(): Promise<void> {
    await within(FLUSH_MS, Promise.allSettled([this.provider.shutdown()]));
  }
}

/** What is wrong with the variables that the SDK reads by itself, where it would do harm with them. */
function faultOfSdkVariables(): string | undefined {
  for (const variable of ['OTEL_EXPORTER_OTLP_HEADERS', 'OTEL_EXPORTER_OTLP_TRACES_HEADERS']) {
    try {
      for (const name of Object.keys(parseKeyPairsIntoRecord(getStringFromEnv(variable)))) validateHeaderName(name);
    } catch {
      // In `Authorization: Basic abc==` the token is part of the name, which the error of each export would put in the log.
      return `${variable} must be written as name=value,name=value.`;
    }
  }
  // The SDK would send empty batches without end, and its shutdown would never return.
  if ((getNumberFromEnv('OTEL_BSP_MAX_EXPORT_BATCH_SIZE') ?? 1) < 1)
    return 'OTEL_BSP_MAX_EXPORT_BATCH_SIZE must be 1 or more.';
  return undefined;
}

/**
 * The SDK reads its other variables, such as `OTEL_TRACES_SAMPLER`, by itself. They are often set for a whole machine
 * and meant for other programs, so ones that Hookline cannot follow get a warning and do not stop it.
 */
export function startTracing(settings: Settings, logger: Logger): Tracing | undefined {
  // Like Hookline's own settings. A value from a file or a Secret often ends in a line break, which the SDK would keep.
  for (const [name, value] of Object.entries(process.env))
    if (name.startsWith('OTEL_')) process.env[name] = value?.trim();
  const Exporter = EXPORTERS.get(settings.OTEL_EXPORTER_OTLP_TRACES_PROTOCOL ?? settings.OTEL_EXPORTER_OTLP_PROTOCOL);
  const url = settings.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT ?? settings.OTEL_EXPORTER_OTLP_ENDPOINT ?? '';
  if (!Exporter || !/^https?:\/\//i.test(url) || !URL.canParse(url)) {
    logger.warn(
      'Nothing is traced. OTEL_EXPORTER_OTLP_ENDPOINT must be a URL such as http://collector:4318, and OTEL_EXPORTER_OTLP_PROTOCOL must be http/json or http/protobuf.',
    );
    return undefined;
  }
  const fault = faultOfSdkVariables();
  if (fault) {
    logger.warn(`Nothing is traced. ${fault}`);
    return undefined;
  }
  setGlobalErrorHandler(throttledWarning(logger, 'spans were lost; check OTEL_EXPORTER_OTLP_ENDPOINT'));
  const named = resourceFromAttributes({ 'service.name': 'hookline' });
  return new Tracing(
    new BasicTracerProvider({
      resource: named.merge(detectResources({ detectors: [envDetector] })),
      spanProcessors: [new BatchSpanProcessor(new Exporter())],
    }),
  );
}
