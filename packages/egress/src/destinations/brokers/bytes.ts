// The big-endian numbers and counted texts that both AMQP and Kafka's protocol are made of.

function whole(size: number, value: number): Buffer {
  const bytes = Buffer.allocUnsafe(size);
  if (value < 0) bytes.writeIntBE(value, 0, size);
  else bytes.writeUIntBE(value, 0, size);
  return bytes;
}

export const int8 = (value: number): Buffer => whole(1, value);
export const int16 = (value: number): Buffer => whole(2, value);
export const int32 = (value: number): Buffer => whole(4, value);
/** For -1, and for what fits 48 bits. */
export const int64 = (value: number): Buffer => Buffer.concat([int16(value < 0 ? -1 : 0), whole(6, value)]);

export const join = (...parts: Buffer[]): Buffer => Buffer.concat(parts);

/** With its length before it, as `count` writes that. */
export function counted(count: (length: number) => Buffer, content: string | Buffer): Buffer {
  const bytes = typeof content === 'string' ? Buffer.from(content) : content;
  return join(count(bytes.length), bytes);
}

/** The server does not speak the protocol. */
export class UnreadableError extends Error {}

/** Every read moves forward or throws, so no answer can keep a loop going. */
export class ByteReader {
  #at = 0;

  constructor(private readonly bytes: Buffer) {}

  take(length: number): Buffer {
    if (length < 0 || this.#at + length > this.bytes.length) throw new UnreadableError();
    return this.bytes.subarray(this.#at, (this.#at += length));
  }

  /** Signed. */
  int(size: 2 | 4): number {
    return this.take(size).readIntBE(0, size);
  }

  unsigned(size: 1 | 2 | 4): number {
    return this.take(size).readUIntBE(0, size);
  }
}
