import { createServer } from 'node:http';
import { AWS_ENV, startKafka, startMoto, startRabbitMq } from '../support/brokers.ts';
import { ok } from '../support/caller.ts';
import { makeCertificate } from '../support/certificate.ts';
import { publishedData } from '../support/outbox.ts';
import { runHookline } from '../support/process.ts';
import { listenOnLoopback } from '../support/receiver.ts';
import { kafkaSource, rabbitSource, sqsSource } from '../support/sources.ts';
import { ADMIN_KEY, startSystem } from '../support/system.ts';
import { until } from '../support/until.ts';
import { serve, startGateway } from './gateway.ts';

const certificate = makeCertificate();
const [system, kafka, rabbit, moto] = await Promise.all([
  startSystem({}, ['api']),
  startKafka(),
  startRabbitMq({ certificate }),
  startMoto(),
]);
const SOURCES = {
  Kafka: (name) => kafkaSource(kafka, name),
  RabbitMQ: (name) => rabbitSource(rabbit, name),
  SQS: (name) => sqsSource(moto, name),
};
const KINDS = Object.keys(SOURCES);
const TEMPLATE =
  '{"workspace_id": "{{data.merchant}}", "type": "{{data.kind}}", "resource_id": "{{data.n}}", "data": "{{data}}"}';
// Joining a Kafka group, and getting back what a killed relay held, are waits of many seconds. So tests run side by side.
const MINUTE = 60_000;

async function create(source) {
  await source.create();
  return source;
}

const startRelay = (source, more = {}) =>
  system.run('relay', {
    HOOKLINE_URL: system.url,
    HOOKLINE_METRICS_PORT: '0',
    LOG_LEVEL: 'debug',
    ...source.env,
    ...more,
  });
const readiness = async (relay) => (await fetch(`${relay.metricsUrl}/readyz`)).json();
const metrics = async (relay) => (await fetch(`${relay.metricsUrl}/metrics`)).text();
const published = (workspace, count) =>
  until(async () => {
    const data = await publishedData(system, workspace.id);
    return data.length >= count && data;
  }, MINUTE);
const isEmpty = (relay) =>
  until(async () => /messages\{state="waiting"\} 0\n.*"refused"\} 0\n/.test(await metrics(relay)), MINUTE);
const lineOf = (workspace, data, more = {}) => JSON.stringify({ workspace_id: workspace.id, type: 't', data, ...more });
const numbered = (workspace, from, count) =>
  Array.from({ length: count }, (_, n) => from + n).map((n) => ({
    id: `m${n}`,
    lane: n % 4,
    body: lineOf(workspace, n),
  }));

function expectEachOnce(data, count, inOrder) {
  const numbers = data.map(Number);
  expect(numbers.toSorted((a, b) => a - b)).toEqual(Array.from({ length: count }, (_, n) => n));
  for (const lane of inOrder ? [0, 1, 2, 3] : []) {
    const own = numbers.filter((n) => n % 4 === lane);
    expect(own).toEqual(own.toSorted((a, b) => a - b));
  }
}

test.concurrent.each(KINDS)(
  '%s: messages keep their bytes, and a wrong one goes to the dead letters and holds up none',
  async (kind) => {
    const [source, workspace] = await Promise.all([create(SOURCES[kind]('plain')), system.workspace()]);
    const data = '{"z": 12345678901234567890.10,  "a": "é"}';
    const keys = '"idempotency_key": "own", "resource_id": "inv_1", "ordering_key": "cus_1"';
    const wrong = [
      ['{"type": "t"', expect.stringMatching(/^message: not valid JSON/)],
      ['[1]', expect.stringMatching(/^message: expected an object/)],
      ['{"type": "t", "data": 1}', expect.stringMatching(/^workspace_id: name the workspace/)],
      [lineOf({ id: 'nobody' }, 1), expect.stringMatching(/^workspace_id: There is no workspace "nobody"/)],
      [lineOf(workspace, 1, { type: 'two words' }), expect.stringMatching(/^type: expected/)],
      [lineOf(workspace, 1, { idempotency_key: 'own' }), expect.stringMatching(/^idempotency_key: /)],
    ];
    const first = `{"workspace_id": "${workspace.id}", "type": "t",\n ${keys}, "data": ${data}}\n`;
    // The last two are equal, and still two events.
    const bodies = [first, ...wrong.map(([body]) => body), lineOf(workspace, 2), lineOf(workspace, 2)];
    await source.send(bodies.map((body) => ({ body })));
    const relay = await startRelay(source);

    expect(await published(workspace, 3)).toEqual([data, '2', '2']);
    expect((await ok(workspace.get('/events?expand=keys'))).data[0]).toMatchObject(JSON.parse(`{${keys}}`));
    expect(await source.deadLetters(wrong.length)).toEqual(expect.arrayContaining(wrong));
    await isEmpty(relay);
    expect(await metrics(relay)).toMatch(/rows_total\{result="published"\} 3\n.*"refused"\} 6\n/);
    expect(await readiness(relay)).toEqual({ status: 'ready', broker: 'up', api: 'up' });
    expect(await relay.stop()).toBe(0);
    expect(await source.left()).toBe(0);
    expect(relay.stderr()).not.toMatch(/Error/);
    for (const secret of [rabbit.password, AWS_ENV.AWS_SECRET_ACCESS_KEY]) expect(relay.output()).not.toContain(secret);
  },
);

test.concurrent.each(KINDS)(
  '%s: killing the relay between a commit and its acknowledgement loses and doubles nothing',
  async (kind) => {
    const count = kind === 'SQS' ? 40 : 2500;
    const [source, workspace, gateway] = await Promise.all([
      create(SOURCES[kind]('killed')),
      system.workspace(),
      startGateway(system),
    ]);
    await source.send(numbered(workspace, 0, count));
    const killed = await startRelay(source, { HOOKLINE_URL: gateway.url });
    await published(workspace, 1);
    await killed.stop('SIGKILL');
    await until(async () => (await source.left()) === count);

    const relays = await Promise.all((kind === 'Kafka' ? [1, 2] : [1]).map(() => startRelay(source)));
    await published(workspace, count);
    await Promise.all(relays.map(isEmpty));
    if (kind !== 'RabbitMQ') await until(async () => (await source.left()) === 0, MINUTE);
    expect(await Promise.all(relays.map((relay) => relay.stop()))).toEqual(relays.map(() => 0));
    expect(await source.left()).toBe(0);
    expectEachOnce(await publishedData(system, workspace.id), count, kind !== 'SQS');
  },
);

test.concurrent(
  'Kafka: a template reads any JSON, in every compression, and a stuck workspace holds back only the offset',
  async () => {
    const [source, workspace, stuck] = await Promise.all([
      create(kafkaSource(kafka, 'codecs', 1)),
      system.workspace(),
      system.workspace(),
    ]);
    const bodyOf = ({ id }, n) =>
      `{"merchant": "${id}", "kind": "paid", "n": ${n}, "sum": 1.10, "note": "${'ab'.repeat(40_000)}"}`;
    await source.send([{ body: bodyOf(stuck, 0) }]);
    const codecs = ['gzip', 'snappy', 'lz4', 'zstd'];
    for (const [n, codec] of codecs.entries())
      await source.send([{ body: bodyOf(workspace, n) }], { 'compression.type': codec });

    // A workspace's own key may not publish for another, which is no fault of the message.
    const relay = await startRelay(source, { HOOKLINE_RELAY_TEMPLATE: TEMPLATE, HOOKLINE_KEY: workspace.key });
    const data = await published(workspace, codecs.length);
    expect(data.map((text, n) => text === bodyOf(workspace, n))).toEqual(codecs.map(() => true));
    expect((await ok(workspace.get('/events?resource_id=3'))).data).toMatchObject([{ type: 'paid' }]);
    expect(await relay.stop()).toBe(0);
    expect(await source.left()).toBe(5);
  },
);

test.concurrent('Kafka: brokers that go away and come back lose and double nothing', async () => {
  const own = await startKafka(2);
  const [source, workspace, gateway] = await Promise.all([
    create(kafkaSource(own, 'outage')),
    system.workspace(),
    startGateway(system),
  ]);
  await source.send(numbered(workspace, 0, 200));
  const relay = await startRelay(source, { HOOKLINE_URL: gateway.url });
  await published(workspace, 1);
  for (const broker of [1, 2]) await own.call('broker_set_down', broker);
  gateway.mend();
  await until(async () => (await readiness(relay)).broker === 'down', MINUTE);
  for (const broker of [1, 2]) await own.call('broker_set_up', broker);
  await source.send(numbered(workspace, 200, 100));
  expectEachOnce(await published(workspace, 300), 300, true);
  await until(async () => (await source.left()) === 0, MINUTE);
  expect(await relay.stop()).toBe(0);
  expect(await publishedData(system, workspace.id)).toHaveLength(300);
});

// One receive gets them all: moto does not keep a group locked against a poll that is open already.
test.concurrent('SQS: a FIFO queue keeps its order, and has FIFO dead letters', async () => {
  const [source, workspace] = await Promise.all([create(sqsSource(moto, 'ordered.fifo')), system.workspace()]);
  await source.send([{ id: 'wrong', body: '1' }, ...numbered(workspace, 0, 8)]);
  const relay = await startRelay(source);
  expectEachOnce(await published(workspace, 8), 8, true);
  expect(await source.deadLetters(1)).toEqual([['1', expect.stringMatching(/^message: expected an object/)]]);
  expect(await relay.stop()).toBe(0);
  expect(await source.left()).toBe(0);
});

test.concurrent('SQS: messages stay hidden while Hookline is away, and go back when the relay stops', async () => {
  const [source, workspace] = await Promise.all([create(sqsSource(moto, 'hidden')), system.workspace()]);
  await source.send(numbered(workspace, 0, 3));
  const calls = [];
  const front = serve(async (request, response) => {
    const body = Buffer.concat(await request.toArray());
    const answer = await fetch(moto.url, { method: 'POST', body, headers: request.headers });
    const text = await answer.text();
    calls.push({ action: request.headers['x-amz-target'], asked: JSON.parse(body), got: JSON.parse(text || '{}') });
    response.writeHead(answer.status, { 'content-type': answer.headers.get('content-type') }).end(text);
  });
  const url = source.url.replace(moto.url, `http://127.0.0.1:${await listenOnLoopback(front)}`);
  const away = await listenOnLoopback(createServer((_request, response) => response.writeHead(503).end()));
  const relay = await startRelay(source, { HOOKLINE_RELAY_SOURCE: url, HOOKLINE_URL: `http://127.0.0.1:${away}` });
  const hidings = () =>
    calls.filter(({ action }) => action.endsWith('ChangeMessageVisibilityBatch')).map(({ asked }) => asked.Entries);
  await until(() => hidings().length > 0, MINUTE);
  expect(hidings()[0]).toMatchObject(Array(3).fill({ VisibilityTimeout: 5 }));
  expect(await readiness(relay)).toEqual({ status: 'unavailable', broker: 'up', api: 'down' });
  expect(await relay.stop()).toBe(0);
  expect(hidings().at(-1)).toMatchObject(Array(3).fill({ VisibilityTimeout: 0 }));
  expect(await source.left()).toBe(3);
});

test.concurrent(
  'RabbitMQ over TLS: a dead letter that finds no queue is kept, and holds up no other message',
  async () => {
    const [source, workspace] = await Promise.all([create(rabbitSource(rabbit, 'lost')), system.workspace()]);
    const relay = await startRelay(source, {
      HOOKLINE_RELAY_SOURCE: `${rabbit.tlsUrl}/%2F?queue=lost`,
      NODE_EXTRA_CA_CERTS: certificate.path,
      HOOKLINE_KEY: workspace.key,
    });
    await source.run(`channel.queue_delete(given['deadLetter'])`);
    await source.send([{ body: Buffer.from([0x22, 0xe9, 0x22]) }, { body: '{"type": "t", "data": "mine"}' }]);
    expect(await published(workspace, 1)).toEqual(['"mine"']);
    await relay.printed(/There is no queue dead-lost/);
    expect((await readiness(relay)).broker).toBe('down');
    await source.create();
    expect(await source.deadLetters(1)).toEqual([['"é"', expect.stringMatching(/^message: not UTF-8/)]]);
    await isEmpty(relay);
    expect(await relay.stop()).toBe(0);
    expect(await source.left()).toBe(0);
  },
);

test.concurrent('RabbitMQ: a wrong message with very long headers still goes to the dead letters', async () => {
  const source = await create(rabbitSource(rabbit, 'long'));
  await source.send([{ id: 'traced', body: '[1]' }], { headers: { stacktrace: 'x'.repeat(70_000) } });
  const relay = await startRelay(source);
  await relay.printed(/the dead letter of traced goes without its own headers/);
  expect(await source.deadLetters(1)).toEqual([['[1]', expect.stringMatching(/^message: expected an object/)]]);
  await isEmpty(relay);
  expect(await relay.stop()).toBe(0);
  expect(await source.left()).toBe(0);
});

test('a wrong name or password stops it with the fix, and no password is printed', async () => {
  const [topic, queue, sqs] = await Promise.all(KINDS.map((kind) => create(SOURCES[kind]('right'))));
  const cases = [
    [topic.url.replace('right', 'wrong'), 'dead-right', /^--source.*no topic wrong. Create it/],
    [topic.url, 'wrong', /^--dead-letter.*no topic wrong/],
    [queue.url.replace('right', 'wrong'), 'dead-right', /^--source.*no queue 'wrong'.*Declare it/],
    [queue.url, 'wrong', /^--dead-letter.*no queue 'wrong'/],
    [queue.url.replace(rabbit.password, `${rabbit.password}2`), 'dead-right', /refuses the login/],
    [queue.url.replace('/?', '/other?'), 'dead-right', /refuses the virtual host/],
    [sqs.url, 'wrong', /^--dead-letter.*Check the name, the account and the region/],
  ];
  const env = { ...AWS_ENV, HOOKLINE_URL: system.url, HOOKLINE_KEY: ADMIN_KEY };
  const runs = cases.map(([url, dead]) => runHookline(['relay', '--source', url, '--dead-letter', dead], { env }));
  const results = await Promise.all(runs);
  expect(results).toEqual(cases.map(([, , fix]) => ({ code: 1, stdout: '', stderr: expect.stringMatching(fix) })));
  expect(JSON.stringify(results)).not.toContain(rabbit.password);
});

test('RabbitMQ: killing the broker between a commit and its acknowledgement loses and doubles nothing', async () => {
  const [source, workspace, gateway] = await Promise.all([
    create(rabbitSource(rabbit, 'crash')),
    system.workspace(),
    startGateway(system),
  ]);
  await source.send(numbered(workspace, 0, 1500));
  const relay = await startRelay(source, { HOOKLINE_URL: gateway.url });
  await published(workspace, 1);
  await rabbit.kill();
  gateway.mend();
  await until(async () => (await readiness(relay)).broker === 'down');
  await rabbit.start();
  await source.send(numbered(workspace, 1500, 100));
  await published(workspace, 1600);
  await isEmpty(relay);
  expect(await relay.stop()).toBe(0);
  expect(await source.left()).toBe(0);
  expectEachOnce(await publishedData(system, workspace.id), 1600, true);
  expect(relay.output()).not.toContain(rabbit.password);
});
