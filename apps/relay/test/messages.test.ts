import { writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { jest } from '@jest/globals';
import { toJson } from '@hookline/contract';
import snappy from 'snappyjs';
import { runHookline } from '../../../test/support/process.ts';
import { temporaryFolder } from '../../../test/support/servers.ts';
import { parseAddress } from '../src/brokers/address.ts';
import { Inbox } from '../src/brokers/inbox.ts';
import { DECOMPRESSORS } from '../src/brokers/kafka-codecs.ts';
import { hideAbortedMessages, stopIdleTimers } from '../src/brokers/kafkajs-internals.ts';
import { compileTemplate, eventOfMessage } from '../src/brokers/message-event.ts';

const LINE = '{"workspace_id": "a", "type": "t", "data": 1}';
const read = (body, { identity = '1', source = 'queue', template = undefined } = {}) =>
  eventOfMessage(
    { id: '1', body: Buffer.from(body), identity: identity ?? undefined },
    { source, template: template && compileTemplate(template), workspaceId: undefined },
  );

test('a derived key is the same for a redelivery, and differs with the source, the identity or the bytes', () => {
  const keyOf = (...args) => read(...args).idempotency_key;
  expect(keyOf(LINE)).toBe(keyOf(LINE));
  const keys = [
    [LINE],
    [LINE, { source: 'other' }],
    [LINE, { identity: '2' }],
    [`${LINE} `],
    [LINE, { identity: null }],
    [LINE, { identity: null }],
  ];
  expect(new Set(keys.map((args) => keyOf(...args))).size).toBe(keys.length);
});

test('earlier shapes keep their bytes, and a template may unwrap an envelope or take a number for an id', () => {
  const line = '{"workspace_id": "a", "type": "t", "data": 1.0, "data_before": {"2027-01-01": { "n": 1.10 }}}';
  for (const event of [read(`\ufeff${line}`), read(`{"detail": ${line}}`, { template: '"{{data.detail}}"' })])
    expect(toJson([event.data, event.data_before])).toBe('[1.0,{"2027-01-01": { "n": 1.10 }}]');
  const template = '{"workspace_id": "{{data.shop}}", "type": "t", "data": "{{data}}"}';
  expect(read('{"shop": 12345678901234567890}', { template }).workspace_id).toBe('12345678901234567890');
});

test.each([
  ['', /^message: empty/],
  ['{"type": "t", "type": "u", "data": 1}', /^type: given twice/],
  [`"${'x'.repeat(2 ** 21)}"`, /^message: longer than 2 MiB/],
])('wrong message %# names its fault', (body, fault) => expect(() => read(body)).toThrow(fault));

test.each([
  ['{type: 1}', /not JSON/],
  ['{"type": "{{type}}", "data": 1}', /has no \{\{type\}\}/],
  ['{"type": "{{data.kind", "data": 1}', /not closed/],
  ['{"workspace": "a", "type": "t", "data": 1}', /no keys but/],
  ['{"type": "t"}', /with type and data/],
])('the template %s is refused before any message is read', (json, fault) =>
  expect(() => compileTemplate(json)).toThrow(fault),
);

test('the inbox is bounded, and shares a batch between its workspaces', () => {
  const inbox = new Inbox();
  let count = 0;
  while (inbox.hasRoom) inbox.add({ id: String(count++), body: Buffer.alloc(0) });
  expect(count).toBe(10_000);
  const workspaces = inbox.sort(({ id }) => ({ workspace_id: id === '9999' ? 'small' : 'large' }));
  const batch = inbox.oldest(workspaces, 4);
  expect(batch.map(({ id }) => id)).toEqual(['0', '9999', '1', '2']);
  expect([inbox.remove(batch[0]), inbox.remove(batch[0]), inbox.hasRoom]).toEqual([true, false, true]);
  inbox.add({ id: 'large', body: Buffer.alloc(64 * 2 ** 20) });
  for (const held of batch) inbox.remove(held);
  expect(inbox.hasRoom).toBe(false);
});

test("Snappy is read in the blocks that Java's producers write", () => {
  const blocks = ['one ', 'two'].flatMap((text) => {
    const block = snappy.compress(Buffer.from(text));
    return [Buffer.from([0, 0, 0, block.length]), block];
  });
  const header = Buffer.from('82534e41505059000000000100000001', 'hex');
  expect(DECOMPRESSORS.Snappy(Buffer.concat([header, ...blocks])).toString()).toBe('one two');
});

test('a URL may list hosts, and have an encoded password', () => {
  expect(parseAddress('kafkas://me:p%2F@:%C3%A9@a:1,b/topic/?group=g')).toMatchObject({
    login: { username: 'me', password: 'p/@:é' },
    hosts: [{ name: 'a', port: 1 }, { name: 'b' }],
    path: 'topic',
  });
});

test.each([
  [['--source', 'amqp://me:12/hunter2@127.0.0.1?queue=q'], /write \/ \? # @ % as/],
  [['--source', 'amqp://me:hunter2%@127.0.0.1?queue=q'], /encodes nothing/],
  [['--source', 'nats://me:hunter2@127.0.0.1/q'], /expected kafka:/],
  [['--source', 'amqp://me:hunter2@127.0.0.1/q'], /name the queue/],
  [['--source', 'amqp://me:hunter2@127.0.0.1?queue=dead'], /the source itself/],
  [['--source', 'kafka://me:hunter2@127.0.0.1/t?groupId=g'], /takes only group and mechanism/],
  [['--source', 'kafka://me:hunter2@127.0.0.1/t', '--dead-letter', ''], /^--dead-letter.*name the topic or queue/],
  [['--source', ''], /Give its URL in --source/],
])('relay %j stops with the fix, and without the password', async (args, fix) => {
  const env = { HOOKLINE_URL: 'http://127.0.0.1:0', HOOKLINE_KEY: 'key' };
  const { code, stdout, stderr } = await runHookline(['relay', '--dead-letter', 'dead', ...args], { env });
  expect({ code, stdout, stderr }).toEqual({ code: 1, stdout: '', stderr: expect.stringMatching(fix) });
  expect(stderr).not.toContain('hunter2');
});

test("Kafka's aborted transactions are left out, also where those of two producers overlap", async () => {
  const [Broker, Batch] = ['broker', 'consumer/batch'].map((path) =>
    createRequire(import.meta.url)(`kafkajs/src/${path}`),
  );
  // A producer, and either a value or the marker that ends its transaction.
  const log = [
    'a lost',
    'b lost',
    'c kept',
    'b ABORT',
    'a ABORT',
    'a again',
    'a COMMIT',
    'c COMMIT',
    'b lost',
    'b ABORT',
  ];
  const messages = log.map((line, offset) => {
    const [producerId, value] = line.split(' ');
    const isControlRecord = /^[A-Z]/.test(value);
    const key = isControlRecord ? Buffer.from([0, 0, 0, value === 'ABORT' ? 0 : 1]) : null;
    return { offset: String(offset), key, value, isControlRecord, batchContext: { producerId, inTransaction: true } };
  });
  const abortedTransactions = ['b1', 'a0', 'b8'].map(([producerId, firstOffset]) => ({ producerId, firstOffset }));
  jest
    .spyOn(Broker.prototype, 'fetch')
    .mockResolvedValue({ responses: [{ partitions: [{ messages, abortedTransactions }] }] });
  hideAbortedMessages();
  const batch = new Batch('topic', '0', (await Broker.prototype.fetch()).responses[0].partitions[0]);
  expect(batch.messages.map(({ value }) => value)).toEqual(['kept', 'again']);
  expect(batch.lastOffset()).toBe('9');
});

test.each([
  [['--print-sql'], []],
  [['--source', 'amqp://127.0.0.1', '--dead-letter', 'dead'], ['amqplib']],
])('relay %j loads no client but its own', async (args, clients) => {
  const probe = join(temporaryFolder(), 'probe.cjs');
  writeFileSync(probe, `process.on('exit', () => console.error(Object.keys(require.cache).join()))`);
  const env = { HOOKLINE_URL: 'http://127.0.0.1:0', HOOKLINE_KEY: 'key', NODE_OPTIONS: `--require "${probe}"` };
  const { stderr } = await runHookline(['relay', ...args], { env });
  expect(stderr).toContain('/pino/');
  expect(['amqplib', 'kafkajs', '@aws-sdk'].filter((name) => stderr.includes(`/${name}/`))).toEqual(clients);
});

test('an idle Kafka connection keeps no timer, and a throttled request still goes', async () => {
  const RequestQueue = createRequire(import.meta.url)('kafkajs/src/network/requestQueue');
  stopIdleTimers();
  const queue = new RequestQueue({ maxInFlightRequests: null, logger: { debug() {} } });
  queue.maybeThrottle(20);
  await new Promise((sendRequest) => queue.push({ entry: { correlationId: 1 }, expectResponse: true, sendRequest }));
  expect(queue.throttleCheckTimeoutId).toBeNull();
  queue.destroy();
});
