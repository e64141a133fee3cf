import { once } from 'node:events';
import { createServer } from 'node:net';
import { python, startKafka } from '../support/brokers.ts';
import { ok } from '../support/caller.ts';
import { onCleanUp } from '../support/clean-up.ts';
import { startSystem } from '../support/system.ts';
import { POLICY, sendOne, verified } from './helpers.ts';

const [kafka, system] = await Promise.all([startKafka(), startSystem()]);
const workspace = await system.workspace({ policy: POLICY });
const to = (topic) => ({ destination: { type: 'kafka', topic } });
const PRODUCE = 0;

/** Reads a topic from its start with librdkafka, which checks each batch's CRC. */
const read = (topic, partitions, count) =>
  python(
    `from confluent_kafka import Consumer, TopicPartition
consumer = Consumer({'bootstrap.servers': given['broker'], 'group.id': 'reader', 'check.crcs': True})
consumer.assign([TopicPartition(given['topic'], each, 0) for each in range(given['partitions'])])
result = [
  {'key': m.key().decode(), 'body': m.value().decode(), 'partition': m.partition(), 'headers': {k: v.decode() for k, v in m.headers() or []}}
  for m in consumer.consume(given['count'], 60)]`,
    { broker: kafka.brokers[0], topic, partitions, count },
  );

test("records have a signature that holds, and land where librdkafka's murmur2 puts their keys", async () => {
  for (const topic of ['events', 'theirs']) await kafka.call('topic_create', topic, 7, 3);
  const endpoint = await workspace.addEndpoint(kafka.url, { ...to('events'), events: ['keyed'] });
  const keys = ['a', 'ab', 'abc', 'abcd', 'order-12345', 'Zoë 🙂', 'x'.repeat(200), undefined];
  const data = { text: 'ü'.repeat(20_000) };
  const receipts = await workspace.publishMany(keys.length, (n) => ({ type: 'keyed', data, ordering_key: keys[n] }));
  expect((await workspace.ended(endpoint, keys.length)).map(({ status }) => status)).toEqual(
    keys.map(() => 'delivered'),
  );

  const wanted = receipts.map(({ id }, n) => keys[n] ?? id);
  const [records, theirs] = await Promise.all([
    read('events', 7, keys.length),
    python(
      `from confluent_kafka import Producer
producer, result = Producer({'bootstrap.servers': given['broker'], 'partitioner': 'murmur2'}), {}
for key in given['keys']:
  producer.produce('theirs', 'x', key, on_delivery=lambda error, m: result.update({m.key().decode(): m.partition()}))
producer.flush()`,
      { broker: kafka.brokers[0], keys: wanted },
    ),
  ]);
  expect(Object.fromEntries(records.map(({ key, partition }) => [key, partition]))).toEqual(theirs);
  expect(records.map(({ body, headers }) => verified(body, headers, endpoint).data)).toEqual(keys.map(() => data));
});

test('a partition that has a new leader costs no attempt', async () => {
  await kafka.call('topic_create', 'moving', 1, 3);
  await kafka.call('partition_set_leader', 'moving', 0, 2);
  const { endpoint, event } = await sendOne(workspace, kafka.url, to('moving'));
  await kafka.call('partition_set_leader', 'moving', 0, 3);
  await workspace.publish(event.type);
  expect(await workspace.ended(endpoint, 2)).toMatchObject(
    [1, 2].map(() => ({ status: 'delivered', attempt_count: 1 })),
  );
  expect(await read('moving', 1, 2)).toHaveLength(2);
});

test.each([
  [3, /Create the topic/],
  [29, /Allow the user to write/],
])("a topic's error %i says what to change", async (code, reason) => {
  await kafka.call('topic_set_error', `wrong${code}`, code);
  const { delivery } = await sendOne(workspace, kafka.url, to(`wrong${code}`));
  expect(delivery).toMatchObject({ status: 'pending', last_error: { code: 'destination' } });
  expect(delivery.last_error.message).toMatch(reason);
});

test.each([
  [19, 'pending', /NOT_ENOUGH_REPLICAS/],
  [10, 'failed', /MESSAGE_TOO_LARGE/],
])("a record's error %i leaves the delivery %s", async (code, status, reason) => {
  await kafka.call('topic_create', `refusing${code}`, 1, 3);
  await kafka.call('push_request_errors', PRODUCE, 1, code);
  const { delivery } = await sendOne(workspace, kafka.url, to(`refusing${code}`));
  expect(delivery).toMatchObject({
    status,
    last_error: { code: 'destination', message: expect.stringMatching(reason) },
  });
});

test('a broker that the cluster names has to pass the guard', async () => {
  await kafka.call('topic_create', 'elsewhere', 1, 3);
  await kafka.call('partition_set_leader', 'elsewhere', 0, 3);
  const elsewhere = await startTrap();
  await kafka.call('broker_set_host_port', 3, elsewhere.host, elsewhere.port);
  const { endpoint, delivery } = await sendOne(workspace, kafka.url, to('elsewhere'));
  expect(delivery.last_error).toEqual({
    code: 'host_not_allowed',
    message: expect.stringMatching(/advertised.listeners/),
  });
  expect(elsewhere.connections).toBe(0);

  await kafka.call('partition_set_leader', 'elsewhere', 0, 1);
  await ok(workspace.post(`${endpoint.path}/test`));
  expect((await workspace.attempted(endpoint)).status).toBe('delivered');
});

/** A server of our own, on a loopback address that the system's guard does not allow. */
async function startTrap() {
  const trap = { host: '127.0.0.2', connections: 0 };
  const server = createServer((socket) => (trap.connections++, socket.destroy()));
  await once(server.listen(0, trap.host), 'listening');
  onCleanUp(() => server.close());
  return Object.assign(trap, { port: server.address().port });
}
