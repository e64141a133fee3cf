import { randomBytes } from 'node:crypto';
import http from 'node:http';
import { ok } from '../support/caller.ts';
import { startCollector } from '../support/collector.ts';
import { hang, listenOnLoopback, startReceiver } from '../support/receiver.ts';
import { startSystem } from '../support/system.ts';
import { until } from '../support/until.ts';

const SOON = { OTEL_BSP_SCHEDULE_DELAY: '50' };
const collector = await startCollector();
const system = await startSystem({ OTEL_EXPORTER_OTLP_ENDPOINT: `${collector.url}/\n`, ...SOON }, ['api', 'worker']);

function newTrace(flags = '01') {
  const [traceId, spanId] = [16, 8].map((bytes) => randomBytes(bytes).toString('hex'));
  return { traceId, spanId, header: { traceparent: `00-${traceId}-${spanId}-${flags}` } };
}
const spansWhere = (count, wanted) =>
  until(() => collector.spans.filter(wanted).length >= count && collector.spans.filter(wanted));

test("a publish and each attempt are spans of the publisher's trace, with ids and nothing private", async () => {
  const workspace = await system.workspace({ policy: { retry_schedule: [1] } });
  const receiver = await startReceiver(
    (_, response) => void response.writeHead(receiver.requests.length > 1 ? 200 : 503).end('private-answer'),
  );
  const endpoint = await workspace.addEndpoint(`${receiver.url}?token=private-query`);
  const { traceId, spanId, header } = newTrace();
  const event = await ok(
    system.as(workspace.key, header).post('/events', { type: 't', resource_id: 'private-id', data: 'private-data' }),
  );

  const spans = await spansWhere(3, (span) => span.traceId === traceId);
  const publish = spans.find(({ name }) => name === 'publish');
  expect(publish).toMatchObject({
    parentSpanId: spanId,
    attributes: { 'hookline.event_id': event.id },
    resource: { 'service.name': 'hookline' },
  });
  const ids = { 'hookline.event_id': event.id, 'hookline.endpoint_id': endpoint.id };
  expect(spans.filter(({ name }) => name === 'attempt')).toMatchObject([
    {
      parentSpanId: publish.spanId,
      status: { code: 2 },
      attributes: { ...ids, 'hookline.attempt': 1, 'http.response.status_code': 503, 'error.type': 'http_status' },
    },
    { parentSpanId: publish.spanId, status: { code: 0 }, attributes: { ...ids, 'hookline.attempt': 2 } },
  ]);
  const exported = collector.posts.map(({ body }) => body).join();
  for (const hidden of ['private-', endpoint.secret, workspace.key]) expect(exported).not.toContain(hidden);
  expect(receiver.requests[0].headers.traceparent).toBeUndefined();
});

test("a slash and a line break after the collector's address change nothing", async () => {
  await (await system.workspace()).publish();
  expect((await until(() => collector.posts[0])).url).toBe('/v1/traces');
});

test('a batch is one span, a refusal is marked, a malformed header starts a trace, and an unsampled one has none', async () => {
  const workspace = await system.workspace();
  const receiver = await startReceiver();
  await workspace.addEndpoint(receiver);
  const [unsampled, batch, refused] = [newTrace('00'), newTrace(), newTrace()];
  const event = { type: 't', data: 1 };
  await ok(system.as(workspace.key, unsampled.header).post('/events', { ...event, idempotency_key: 'k' }));
  await receiver.received(1);
  await ok(system.as(workspace.key, batch.header).post('/events/batch', { events: [event, event] }));
  await system.as(workspace.key, refused.header).post('/events', { type: 't', data: 2, idempotency_key: 'k' });
  const { id } = await ok(system.as(workspace.key, { traceparent: 'nonsense' }).post('/events', event));

  const ofBatch = await spansWhere(3, (span) => span.traceId === batch.traceId);
  expect(ofBatch.map(({ name }) => name).sort()).toEqual(['attempt', 'attempt', 'publish']);
  expect(await spansWhere(1, (span) => span.traceId === refused.traceId)).toMatchObject([
    { attributes: { 'error.type': 'IDEMPOTENCY_CONFLICT' } },
  ]);
  const [first, second] = await spansWhere(2, (span) => span.attributes['hookline.event_id'] === id);
  expect(first.traceId).toBe(second.traceId);
  expect(collector.spans.filter((span) => span.traceId === unsampled.traceId)).toEqual([]);
});

test("the SDK's own variables apply, and a shutdown sends the last spans", async () => {
  const own = await startCollector();
  const api = await system.run('api', {
    OTEL_EXPORTER_OTLP_ENDPOINT: own.url,
    OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc',
    OTEL_EXPORTER_OTLP_TRACES_PROTOCOL: 'http/protobuf',
    OTEL_EXPORTER_OTLP_HEADERS: 'x-token=abc',
    OTEL_SERVICE_NAME: 'webhooks-api',
    OTEL_BSP_SCHEDULE_DELAY: '600000',
  });
  const id = await publishAt(api);
  expect(await api.stop()).toBe(0);
  expect(own.posts).toMatchObject([
    { url: '/v1/traces', headers: { 'content-type': 'application/x-protobuf', 'x-token': 'abc' } },
  ]);
  for (const wanted of [id, 'webhooks-api']) expect(own.posts[0].body).toContain(wanted);
});

test('a collector that hangs, or settings meant for another program, stop nothing', async () => {
  const silent = `http://127.0.0.1:${await listenOnLoopback(http.createServer(hang))}`;
  const [hanging, foreign] = await Promise.all([
    system.run('api', { OTEL_EXPORTER_OTLP_ENDPOINT: silent }),
    system.run('api', { OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc' }),
  ]);
  for (const api of [hanging, foreign]) {
    expect(await publishAt(api)).toMatch(/^evt_/);
    expect(await api.stop()).toBe(0);
  }
  expect(foreign.output()).toContain('Nothing is traced');
});

test("OpenTelemetry's switches turn tracing off, and a collector that refuses is logged", async () => {
  const own = await startCollector();
  const refusing = http.createServer((_, response) => void response.writeHead(401).end());
  const apis = await Promise.all(
    [
      { OTEL_SDK_DISABLED: 'TRUE' },
      { OTEL_TRACES_EXPORTER: 'none' },
      { OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: `http://127.0.0.1:${await listenOnLoopback(refusing)}` },
    ].map((env) => system.run('api', { OTEL_EXPORTER_OTLP_ENDPOINT: own.url, ...env })),
  );
  for (const api of apis) await publishAt(api);
  await until(() => apis[2].output().includes('spans were lost'));
  expect(await Promise.all(apis.map((api) => api.stop()))).toEqual([0, 0, 0]);
  expect(own.posts).toEqual([]);
});

test.each([
  ['OTEL_EXPORTER_OTLP_HEADERS', 'Authorization: Basic private-token=='],
  ['OTEL_BSP_MAX_EXPORT_BATCH_SIZE', '0'],
])('%s=%s gets a warning that names it, logs no token and holds up no shutdown', async (name, value) => {
  const api = await system.run('api', { [name]: value });
  expect(api.output()).toContain(`Nothing is traced. ${name}`);
  await publishAt(api);
  expect(await api.stop()).toBe(0);
  expect(api.output()).not.toContain('private-token');
});

async function publishAt({ url }) {
  const { key } = await system.workspace();
  const request = { method: 'POST', headers: { authorization: `Bearer ${key}` }, body: '{"type":"t","data":1}' };
  return (await (await fetch(`${url}/api/v1/events`, request)).json()).id;
}
