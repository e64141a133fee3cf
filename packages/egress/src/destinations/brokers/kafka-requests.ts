// The requests of Kafka's protocol that a producer needs, in versions that every broker from 2.1 on takes.
import { inSlices, type Sliced } from '@hookline/runtime';
import { ByteReader, counted, int16, int32, int8, join, UnreadableError } from './bytes.ts';
import type { Link } from './link.ts';

const APIS = {
  produce: join(int16(0), int16(7)),
  metadata: join(int16(3), int16(4)),
  saslHandshake: join(int16(17), int16(1)),
  saslAuthenticate: join(int16(36), int16(0)),
};

/** Enough for a topic of 5,000 partitions. */
const MAX_METADATA_BYTES = 256 * 1024;
const MAX_ANSWER_BYTES = 8 * 1024;
const ALL_IN_SYNC_REPLICAS = -1;
const NULL = int16(-1);
const ONE = int32(1);

const text = (value: string): Buffer => counted(int16, value);
/** A null is read as empty. */
const readText = (reader: ByteReader): string => reader.take(Math.max(reader.int(2), 0)).toString();

/** The broker chooses its length, so others get their turns meanwhile. */
function* readList<Item>(reader: ByteReader, readItem: () => Item): Sliced<Item[]> {
  const items: Item[] = [];
  for (let left = reader.int(4); left > 0; left--) {
    items.push(readItem());
    if (left % 64 === 0) yield;
  }
  return items;
}

let lastCorrelationId = 0;

async function call(link: Link, api: keyof typeof APIS, fields: Buffer[]): Promise<ByteReader> {
  const id = (lastCorrelationId = (lastCorrelationId + 1) % 2 ** 31);
  const request = counted(int32, join(APIS[api], int32(id), text('webhooks'), ...fields));
  link.ask(request, api === 'metadata' ? MAX_METADATA_BYTES : MAX_ANSWER_BYTES);
  const reader = new ByteReader(await link.read((await link.read(4)).readInt32BE()));
  if (reader.int(4) !== id) throw new UnreadableError();
  return reader;
}

export interface TopicMetadata {
  errorCode: number;
  /** By partition. Missing for one that has no leader now. */
  leaders: ({ host: string; port: number } | undefined)[];
}

/** It never creates the topic: a misspelt one would take events that nobody reads. */
export async function fetchMetadata(link: Link, topic: string, workspaceKey: number): Promise<TopicMetadata> {
  return inSlices(workspaceKey, readMetadata(await call(link, 'metadata', [ONE, text(topic), int8(0)])));
}

function* readMetadata(reader: ByteReader): Sliced<TopicMetadata> {
  reader.take(4);
  const brokers = new Map(
    yield* readList(reader, () => {
      const [id, host, port] = [reader.int(4), readText(reader), reader.int(4), readText(reader)];
      return [id, { host, port }] as const;
    }),
  );
  readText(reader);
  reader.take(4);
  if (reader.int(4) !== 1) throw new UnreadableError();
  const [errorCode] = [reader.int(2), readText(reader), reader.take(1)];
  const skipNodes = (): Buffer => reader.take(4 * reader.int(4));
  const partitions = new Map(
    yield* readList(reader, () => {
      const [, index, leader] = [reader.int(2), reader.int(4), reader.int(4), skipNodes(), skipNodes()];
      return [index, brokers.get(leader)] as const;
    }),
  );
  return { errorCode, leaders: Array.from({ length: partitions.size }, (_, index) => partitions.get(index)) };
}

/** Gives the error's code, which is 0 once all in-sync replicas have the batch. */
export async function produce(
  link: Link,
  { topic, partition, batch, timeoutMs }: { topic: string; partition: number; batch: Buffer; timeoutMs: number },
): Promise<number> {
  const terms = [NULL, int16(ALL_IN_SYNC_REPLICAS), int32(timeoutMs)];
  const data = [ONE, text(topic), ONE, int32(partition), int32(batch.length), batch];
  const reader = await call(link, 'produce', [...terms, ...data]);
  const isOurs =
    reader.int(4) === 1 && readText(reader) === topic && reader.int(4) === 1 && reader.int(4) === partition;
  if (!isOurs) throw new UnreadableError();
  return reader.int(2);
}

export async function saslHandshake(
  link: Link,
  mechanism: string,
  workspaceKey: number,
): Promise<{ errorCode: number; offered: string[] }> {
  const reader = await call(link, 'saslHandshake', [text(mechanism)]);
  return {
    errorCode: reader.int(2),
    offered: await inSlices(
      workspaceKey,
      readList(reader, () => readText(reader)),
    ),
  };
}

export async function saslAuthenticate(
  link: Link,
  said: string,
): Promise<{ errorCode: number; reason: string; answer: string }> {
  const reader = await call(link, 'saslAuthenticate', [counted(int32, said)]);
  const [errorCode, reason] = [reader.int(2), readText(reader)];
  return { errorCode, reason, answer: reader.take(Math.max(reader.int(4), 0)).toString() };
}
