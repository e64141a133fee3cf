// Kafka's producers choose how to compress, and kafkajs knows only gzip.
import { decompress as fromZstd } from 'fzstd';
import kafkajs from 'kafkajs';
import lz4 from 'lz4js';
import snappy from 'snappyjs';

/** Java's producers write blocks, each after its length, behind this mark and two version numbers. Others write one bare block. */
const XERIAL = Buffer.from('\x82SNAPPY\0', 'latin1');
const XERIAL_HEADER_BYTES = 16;

function fromSnappy(bytes: Buffer): Uint8Array {
  if (!bytes.subarray(0, XERIAL.length).equals(XERIAL)) return snappy.uncompress(bytes);
  const blocks: Uint8Array[] = [];
  for (let at = XERIAL_HEADER_BYTES; at < bytes.length;) {
    const end = at + 4 + bytes.readUInt32BE(at);
    blocks.push(snappy.uncompress(bytes.subarray(at + 4, end)));
    at = end;
  }
  return Buffer.concat(blocks);
}

export const DECOMPRESSORS: Record<'Snappy' | 'LZ4' | 'ZSTD', (bytes: Buffer) => Uint8Array> = {
  Snappy: fromSnappy,
  LZ4: (bytes) => lz4.decompress(bytes),
  ZSTD: (bytes) => fromZstd(bytes),
};

export function addCodecs(): void {
  for (const [name, decompress] of Object.entries(DECOMPRESSORS)) {
    const codec = { decompress: async (bytes: Buffer) => Buffer.from(decompress(bytes)) };
    Object.assign(kafkajs.CompressionCodecs, { [kafkajs.CompressionTypes[name as 'LZ4']]: () => codec });
  }
}
