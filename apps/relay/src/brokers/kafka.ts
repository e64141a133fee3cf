import { setTimeout as sleep } from 'node:timers/promises';
import { errorMessage } from '@hookline/runtime';
import kafkajs, { type Kafka, type KafkaConfig, type KafkaMessage, type SASLOptions } from 'kafkajs';
import { checkQuery, decode, type Address } from './address.ts';
import { checkApart, CONNECT_MS, ERROR_HEADER, ROOM_MS, wrongDeadLetter, wrongSource } from './broker.ts';
import type { Broker, Connection, Message, Receiver } from './broker.ts';
import { addCodecs } from './kafka-codecs.ts';
import { Offsets } from './kafka-offsets.ts';
import { hideAbortedMessages, stopIdleTimers } from './kafkajs-internals.ts';

type Received = Message & { partition: number; record: KafkaMessage };

interface Names {
  topic: string;
  group: string;
  deadLetter: string;
}

const TOPIC = /^[\w.-]{1,249}$/;
const MECHANISMS = ['plain', 'scram-sha-256', 'scram-sha-512'];
/** The partitions of a relay that was killed go to another after `sessionTimeout`. */
const GROUP = { sessionTimeout: 10_000, rebalanceTimeout: 30_000, heartbeatInterval: 1000, maxWaitTimeInMs: 500 };
/** A few quick tries, as for a new leader. After those the relay connects afresh. */
const RETRY = { retries: 3, initialRetryTime: 200 };

function configOf({ scheme, hosts, login, query }: Address): KafkaConfig {
  const mechanism = query.get('mechanism')?.toLowerCase() ?? 'plain';
  if (!MECHANISMS.includes(mechanism)) throw wrongSource(`expected a mechanism of ${MECHANISMS.join(', ')}.`);
  if (hosts.some(({ name }) => name.includes(':')))
    throw wrongSource("give a Kafka broker's name or its IPv4 address.");
  return {
    clientId: 'hookline-relay',
    brokers: hosts.map(({ name, port = 9092 }) => `${name}:${port}`),
    ssl: scheme === 'kafkas',
    sasl: login && ({ mechanism, ...login } as SASLOptions),
    connectionTimeout: CONNECT_MS,
    retry: RETRY,
  };
}

async function checkTopics(kafka: Kafka, { topic, deadLetter }: Names): Promise<void> {
  const admin = kafka.admin();
  const check = (name: string, wrong: (problem: string) => Error): Promise<unknown> =>
    admin.fetchTopicMetadata({ topics: [name] }).catch((error: Error & { type?: string }) => {
      if (error.type === 'UNKNOWN_TOPIC_OR_PARTITION')
        throw wrong(`there is no topic ${name}. Create it, or correct the name.`);
      throw error.type === 'TOPIC_AUTHORIZATION_FAILED' ? wrong(`this user has no right to the topic ${name}.`) : error;
    });
  try {
    await admin.connect().catch((error: Error) => {
      throw error.name === 'KafkaJSSASLAuthenticationError'
        ? wrongSource(`${errorMessage(error)}. Check the user, the password and ?mechanism=.`)
        : error;
    });
    await check(topic, wrongSource);
    await check(deadLetter, wrongDeadLetter);
  } finally {
    await admin.disconnect();
  }
}

function messageOf(partition: number, record: KafkaMessage): Received {
  const { offset, timestamp, value } = record;
  const [id, identity] = [`partition ${partition}, offset ${offset}`, `${partition} ${offset} ${timestamp}`];
  return { id, identity, body: value ?? Buffer.alloc(0), partition, record };
}

async function consume(
  kafka: Kafka,
  { topic, group, deadLetter }: Names,
  receiver: Receiver,
): Promise<Connection<Received>> {
  const common = { allowAutoTopicCreation: false };
  const consumer = kafka.consumer({
    ...common,
    ...GROUP,
    groupId: group,
    retry: { ...RETRY, restartOnFailure: async () => false },
  });
  const producer = kafka.producer({ ...common, createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
  let offsets = new Offsets();
  let committing: Promise<void> = Promise.resolve();
  /** One at a time, or an older offset could overtake a newer one. */
  const commit = (): Promise<void> =>
    (committing = committing
      .catch(() => {})
      .then(() => offsets.commit((moved) => consumer.commitOffsets(moved.map((each) => ({ topic, ...each }))))));

  // After a rebalance, reading starts again from what is committed.
  consumer.on(consumer.events.GROUP_JOIN, () => {
    offsets = new Offsets();
    receiver.forgetAll();
  });
  consumer.on(consumer.events.CRASH, ({ payload }) => receiver.fail(payload.error));
  try {
    await producer.connect();
    await consumer.connect();
    await consumer.subscribe({ topics: [topic], fromBeginning: true });
  } catch (error) {
    await Promise.allSettled([consumer.disconnect(), producer.disconnect()]);
    throw error;
  }
  // Joining the group may take as long as a session, which is no reason to hold up the start.
  consumer
    .run({
      autoCommit: false,
      async eachBatch(payload) {
        while (!receiver.hasRoom()) await Promise.all([sleep(ROOM_MS), payload.heartbeat()]);
        const { partition, messages } = payload.batch;
        for (const record of messages) {
          offsets.open(partition, record.offset);
          receiver.take(messageOf(partition, record));
        }
      },
    })
    .catch((error: unknown) => receiver.fail(error));

  return {
    acknowledge(messages) {
      for (const { partition, record } of messages) offsets.settle(partition, record.offset);
      return commit();
    },
    async deadLetter({ id, record: { key, value, headers } }, error) {
      const messages = [
        { key, value, headers: { ...headers, [ERROR_HEADER]: error, 'hookline-origin': `${topic}, ${id}` } },
      ];
      // A message that came compressed may be too large for the broker otherwise.
      await producer.send({ topic: deadLetter, messages, acks: -1, compression: kafkajs.CompressionTypes.GZIP });
    },
    async close() {
      await commit().catch(() => {});
      await Promise.allSettled([consumer.disconnect(), producer.disconnect()]);
    },
  };
}

export function createBroker(address: Address, deadLetter: string): Broker {
  checkQuery(address, ['group', 'mechanism']);
  const topic = decode(address.path);
  if (!TOPIC.test(topic)) throw wrongSource('name one topic, as in kafka://host:port/topic.');
  if (!TOPIC.test(deadLetter)) throw wrongDeadLetter('expected the name of a topic on the same brokers.');
  checkApart(topic, deadLetter);
  const names = { topic, deadLetter, group: address.query.get('group') || `hookline-${topic}` };
  const config = configOf(address);
  addCodecs();
  hideAbortedMessages();
  stopIdleTimers();
  return {
    name: `kafka ${topic}`,
    async connect(receiver) {
      const kafka = new kafkajs.Kafka({
        ...config,
        logLevel: kafkajs.logLevel.ERROR,
        // Every other fault is also thrown, and is logged then.
        logCreator:
          () =>
          ({ log }) => {
            if (log.message.startsWith('Offset out of range, resetting'))
              receiver.warn(
                `Kafka no longer has the next message of partition ${log.partition}; reading goes on from its oldest`,
              );
          },
      });
      await checkTopics(kafka, names);
      return consume(kafka, names, receiver);
    },
  };
}
