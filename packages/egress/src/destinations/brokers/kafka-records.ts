// Kafka's record batch (magic 2), and the partition that its Java client gives a key.
import { counted, int16, int32, int64, int8, join } from './bytes.ts';

const CRC_TABLE = Int32Array.from({ length: 256 }, (_, byte) => {
  let crc = byte;
  for (let bit = 0; bit < 8; bit++) crc = crc & 1 ? (crc >>> 1) ^ 0x82f63b78 : crc >>> 1;
  return crc;
});

function crc32c(bytes: Buffer): number {
  let crc = -1;
  for (let at = 0; at < bytes.length; at++)
    crc = (CRC_TABLE[(crc ^ (bytes[at] as number)) & 0xff] as number) ^ (crc >>> 8);
  return ~crc;
}

/** Zigzag, for a number that is not negative. */
function varint(value: number): Buffer {
  const bytes: number[] = [];
  let rest = value * 2;
  for (; rest > 0x7f; rest >>>= 7) bytes.push((rest & 0x7f) | 0x80);
  return Buffer.from([...bytes, rest]);
}

/** One record, uncompressed, from a producer with no id. */
export function recordBatch(key: string, value: Buffer, headers: Record<string, string>, time: Date): Buffer {
  const pairs = Object.entries(headers);
  const [attributes, timeDelta, offsetDelta] = [int8(0), varint(0), varint(0)];
  const content = [counted(varint, key), varint(value.length), value, varint(pairs.length)];
  const record = join(
    attributes,
    timeDelta,
    offsetDelta,
    ...content,
    ...pairs.flat().map((text) => counted(varint, text)),
  );
  const times = [int64(time.getTime()), int64(time.getTime())];
  const noProducer = [int64(-1), int16(-1), int32(-1)];
  const checked = join(int16(0), int32(0), ...times, ...noProducer, int32(1), varint(record.length), record);
  const head = join(int32(-1), int8(2), int32(crc32c(checked)));
  return join(int64(0), int32(head.length + checked.length), head, checked);
}

/** By murmur2, so that a key lands where the customer's own producers put it. */
export function partitionOf(key: string, partitions: number): number {
  const bytes = Buffer.from(key);
  const mix = (value: number): number => Math.imul(value, 0x5bd1e995);
  const tail = bytes.length % 4;
  let hash = 0x9747b28c ^ bytes.length;
  for (let at = 0; at < bytes.length - tail; at += 4) {
    const word = mix(bytes.readInt32LE(at));
    hash = mix(hash) ^ mix(word ^ (word >>> 24));
  }
  if (tail > 0) hash = mix(hash ^ bytes.readUIntLE(bytes.length - tail, tail));
  hash = mix(hash ^ (hash >>> 13));
  return ((hash ^ (hash >>> 15)) & 0x7fffffff) % partitions;
}
