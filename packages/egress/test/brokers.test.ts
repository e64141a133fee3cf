import { EventEmitter } from 'node:events';
import http from 'node:http';
import { connect } from 'node:net';
import { systemClock } from '@hookline/runtime';
import { makeCertificate } from '../../../test/support/certificate.ts';
import { onCleanUp } from '../../../test/support/clean-up.ts';
import * as fakes from '../../../test/support/fake-brokers.ts';
import { listenOnLoopback } from '../../../test/support/receiver.ts';
import { until } from '../../../test/support/until.ts';
import { readAwsHost } from '../src/destinations/aws/hosts.ts';
import { counted, int16, int32, join, UnreadableError } from '../src/destinations/brokers/bytes.ts';
import { fetchMetadata } from '../src/destinations/brokers/kafka-requests.ts';
import { Link } from '../src/destinations/brokers/link.ts';
import { logInByScram } from '../src/destinations/brokers/scram.ts';
import { AddressGuard, Destinations, ProxyUnavailableError, Sender } from '../src/index.ts';
import { stopClock } from './stopped-clock.ts';

const { jest } = import.meta;
const { startFakeKafka, startFakeRabbit, startTcpServer, flood, kafkaText } = fakes;
const [PRODUCE, METADATA, SASL_HANDSHAKE, SASL_AUTHENTICATE] = [0, 3, 17, 36];
const login = { user: 'user', password: 'the-password' };

/** Gives the function that sends one message to a URL, and gives its error. */
function sendingTo(url, { timeoutMs = 30_000, address: own = {}, ...options } = {}) {
  const sender = new Sender({ guard: new AddressGuard(['127.0.0.1/32']), ...options });
  const destinations = new Destinations({ sender, clock: systemClock, settings: {} });
  onCleanUp(() => destinations.close());
  const ofType = url.startsWith('amqp')
    ? { settings: { type: 'rabbitmq' }, login }
    : { settings: { type: 'kafka', topic: 'events' } };
  const address = { name: 'endpoint', ...ofType, ...own };
  const delivery = { id: 'dlv', eventId: 'evt', eventType: 't', eventCreatedAt: new Date() };
  const message = { url: new URL(url), workspaceKey: 1, headers: {}, body: Buffer.from('{}'), timeoutMs, delivery };
  return async () => (await destinations.send(message, address)).error;
}

const acking = () => startFakeRabbit((socket) => socket.write(fakes.AMQP_ACK));

test.each(['amqp', 'kafka'])('a %s broker that hangs times out, and its connection is closed', async (scheme) => {
  const broker = await startTcpServer(() => {});
  expect((await sendingTo(`${scheme}://127.0.0.1:${broker.port}`, { timeoutMs: 200 })()).code).toBe('timeout');
  await until(() => broker.opened === 1 && broker.open === 0);
});

test('a broker that blocks publishing is quoted, and one that lifts the block confirms', async () => {
  const blocking = await startFakeRabbit((socket) => socket.write(fakes.AMQP_BLOCKED));
  // On a busy machine, the time may run out before the broker has spoken.
  const send = sendingTo(blocking.url, { timeoutMs: 300 });
  const error = await until(() => send().then((each) => each.code !== 'timeout' && each));
  expect(error).toEqual({ code: 'destination', message: expect.stringMatching(/blocks publishing: low on memory/) });
  await until(() => blocking.open === 0);
  const lifting = await startFakeRabbit((socket) => socket.write(join(fakes.AMQP_BLOCKED, fakes.AMQP_ACK)));
  expect(await sendingTo(lifting.url)()).toBeNull();
});

test.each([
  ['notices', () => startFakeRabbit((socket) => flood(socket, fakes.AMQP_BLOCKED))],
  ['a huge frame', () => startFakeRabbit((socket) => flood(socket, Buffer.from([1, 0, 1, 127, 0, 0, 0])))],
  ['a huge answer', () => startFakeKafka({ [PRODUCE]: (_, socket) => flood(socket, int32(2 ** 30)) })],
  ['a huge list', () => startFakeKafka({ [METADATA]: () => join(int32(0), int32(2 ** 31 - 1)) })],
])('a broker that answers with %s without end is cut off', async (_name, start) => {
  const broker = await start();
  expect(await sendingTo(broker.url)()).toEqual({
    code: 'connection',
    message: expect.stringMatching(/could not be read/),
  });
  await until(() => broker.open === 0);
});

test('a broker that answers byte by byte is cut off long before its answer ends', async () => {
  const socket = Object.assign(new EventEmitter(), { write: () => {} });
  socket.destroy = (error) => (socket.emit('error', error), socket.emit('close'));
  const link = new Link(socket);
  const answerIn = (pieces, bytes) => {
    link.ask(Buffer.alloc(0), pieces * bytes);
    const answer = link.read(pieces * bytes);
    for (let piece = 0; piece < pieces; piece++) socket.emit('data', Buffer.alloc(bytes));
    return answer;
  };
  expect(await answerIn(500, 500)).toHaveLength(250_000);
  await expect(answerIn(1000, 1)).rejects.toThrow(UnreadableError);
});

test("a cluster's long list of brokers is read in slices, with other work between them", async () => {
  const broker = join(int32(0), kafkaText(''), int32(0), int16(-1));
  const brokers = join(int32(20_000), Buffer.alloc(20_000 * broker.length, broker));
  const topics = join(int32(1), int16(0), kafkaText('events'), Buffer.of(0), int32(0));
  let answer;
  const link = {
    ask: (request) => (answer = join(request.subarray(8, 12), int32(0), brokers, int16(-1), int32(0), topics)),
    read: async (length) => (length === 4 ? int32(answer.length) : answer),
  };
  // Each look at this clock finds a millisecond gone, however fast the machine is.
  let time = performance.now();
  const clock = jest.spyOn(performance, 'now').mockImplementation(() => ++time);
  try {
    const reading = fetchMetadata(link, 'events', 1);
    expect(await Promise.race([reading, new Promise((done) => setImmediate(done, 'other work'))])).toBe('other work');
    expect(await reading).toEqual({ errorCode: 0, leaders: [] });
  } finally {
    clock.mockRestore();
  }
});

test('a connection is used again, replaced if the broker has closed it, and closed when it is idle', async () => {
  let closesNext = false;
  const broker = await startFakeRabbit((socket) => {
    if (closesNext) socket.destroy();
    else socket.write(fakes.AMQP_ACK);
    closesNext = false;
  });
  const send = sendingTo(broker.url);
  // With the clock stopped, a close always counts as one that crossed the request.
  const startClock = stopClock(jest);
  try {
    expect([await send(), await send(), broker.opened]).toEqual([null, null, 1]);
    closesNext = true;
    expect([await send(), broker.opened]).toEqual([null, 2]);
    jest.advanceTimersByTime(30_000);
  } finally {
    startClock();
  }
  await until(() => broker.open === 0, 20_000);
});

test('every broker is reached through the egress proxy, whose own fault is no attempt', async () => {
  const tunnels = [];
  let status = 200;
  const proxy = http.createServer().on('connect', ({ url }, socket) => {
    tunnels.push(url);
    socket.on('error', () => {}).write(`HTTP/1.1 ${status} Answer\r\n\r\n`);
    if (status === 200) socket.pipe(connect(Number(url.split(':')[1]), '127.0.0.1').on('error', () => {})).pipe(socket);
  });
  const proxyUrl = `http://127.0.0.1:${await listenOnLoopback(proxy)}`;
  const [rabbit, leader] = [await acking(), await startFakeKafka()];
  const first = await startFakeKafka({ [METADATA]: () => fakes.kafkaMetadata('127.0.0.1', leader.port) });
  for (const { url } of [rabbit, first]) expect(await sendingTo(url, { proxyUrl })()).toBeNull();
  expect(tunnels).toEqual([rabbit, first, leader].map(({ port }) => `127.0.0.1:${port}`));
  status = 403;
  expect((await sendingTo(first.url, { proxyUrl })()).code).toBe('host_not_allowed');
  status = 407;
  for (const { url } of [rabbit, first])
    await expect(sendingTo(url, { proxyUrl })()).rejects.toThrow(ProxyUnavailableError);
});

test('Kafka is logged in to over TLS, and a refusal says what to change without the password', async () => {
  const certificate = makeCertificate();
  const broker = await startFakeKafka(
    {
      [SASL_HANDSHAKE]: (asked) => join(int16(asked.includes('PLAIN') ? 0 : 33), int32(1), kafkaText('PLAIN')),
      [SASL_AUTHENTICATE]: (said) =>
        said.equals(counted(int32, '\0user\0the-password'))
          ? join(int16(0), int16(-1), int32(0))
          : join(int16(58), kafkaText('Not with wrong-password'), int32(0)),
    },
    certificate,
  );
  const send = (address) => sendingTo(broker.url, { ca: String(certificate.cert), address })();
  expect(await send({ login })).toBeNull();
  expect((await send({ login: { ...login, password: 'wrong-password' } })).message).toMatch(
    /Not with \*{8}\. Check the URL's user/,
  );
  const settings = { type: 'kafka', topic: 'events', mechanism: 'scram-sha-512' };
  expect((await send({ login, settings })).message).toMatch(/Set mechanism to one of: PLAIN/);
  expect((await sendingTo(broker.url, { address: { login } })()).code).toBe('tls');
});

test('Kafka is asked to wait for all in-sync replicas, and never to create the topic', async () => {
  const asked = {};
  const broker = await startFakeKafka({
    [METADATA]: (fields) => ((asked.creates = fields.at(-1)), fakes.kafkaMetadata('127.0.0.1', broker.port)),
    [PRODUCE]: (fields) => ((asked.acks = fields.readInt16BE(2)), fakes.KAFKA_PRODUCED),
  });
  expect([await sendingTo(broker.url)(), asked]).toEqual([null, { creates: 0, acks: -1 }]);
});

test('a Kafka that hangs up on a stranger is said to want TLS or a login', async () => {
  const broker = await startTcpServer((socket) => socket.on('data', () => socket.end()));
  expect((await sendingTo(`kafka://127.0.0.1:${broker.port}`)()).message).toMatch(/kafkas:\/\/, or a user/);
});

describe('SCRAM, by the example in RFC 7677', () => {
  const nonce = 'rOprNGfwEbeRWgbNEkqO';
  const both = `${nonce}%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0`;
  const verdict = 'v=6rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4=';
  async function said(iterations, last) {
    const [messages, answers] = [[], [`r=${both},s=W22ZaJ0SNY7soEsUEjb6gQ==,i=${iterations}`, last]];
    const terms = { digest: 'sha256', user: 'user', password: 'pencil', nonce, workspaceKey: 1, deadline: Infinity };
    await logInByScram(terms, async (message) => (messages.push(message), answers.shift()));
    return messages;
  }

  test('gives its proof', async () => {
    const proof = 'dHzbZapWIk4jUhN+Ute9ytag9zjfMHgsqmmiz7AndVQ=';
    expect(await said(4096, verdict)).toEqual([`n,,n=user,r=${nonce}`, `c=biws,r=${both},p=${proof}`]);
  });

  test("refuses a server's wrong proof, and work without end", async () => {
    await expect(said(4096, 'v=AAAA')).rejects.toThrow(/did not prove/);
    await expect(said(2e9, verdict)).rejects.toThrow(/4096 to 16384/);
  });
});

test.each([
  ['sqs', 'sqs.eu-west-1.amazonaws.com', 'eu-west-1'],
  ['sqs', 'sqs.cn-north-1.amazonaws.com.cn', 'cn-north-1'],
  ['s3', 'my.bucket.s3.us-gov-west-1.amazonaws.com', 'us-gov-west-1'],
  ['s3', 'bucket.s3.amazonaws.com', undefined],
  ['eventbridge', 'events.us-east-1.api.aws', 'us-east-1'],
  ['sqs', 'sqs.eu-west-1.amazonaws.com.example.com', false],
  ['sqs', 'abc.execute-api.eu-west-1.amazonaws.com', false],
  ['s3', 's3-1234.eu-west-1.elb.amazonaws.com', false],
  ['s3', 'ec2-192-0-2-1.compute-1.amazonaws.com', false],
])("for %s, the name %s has the region %s, or with false is not AWS's own", (type, host, region) => {
  const read = readAwsHost(type, new URL(`https://${host}`));
  expect(read ? read.region : false).toBe(region);
});
