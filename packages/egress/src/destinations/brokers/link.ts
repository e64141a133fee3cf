import type { Socket } from 'node:net';
import { UnreadableError } from './bytes.ts';

/** Each piece of an answer costs far more than a byte does, so their number is bounded too. No network cuts this finely. */
const mostPiecesOf = (bytes: number): number => 64 + bytes / 256;

/** One connection to a broker. It serves one attempt at a time, which asks and then reads the answer. */
export class Link {
  /** What to say before closing, so that the broker logs no error. */
  farewell: Buffer | undefined;
  /** Why the broker does not answer, if it has said so. */
  excuse: string | undefined;
  readonly openedAt = performance.now();
  #chunks: Buffer[] = [];
  #unread = 0;
  #allowed = 0;
  #allowedPieces = 0;
  #end: Error | undefined;
  #wake: (() => void) | undefined;

  constructor(readonly socket: Socket) {
    socket.on('data', (chunk: Buffer) => {
      this.#allowed -= chunk.length;
      if (this.#allowed < 0 || --this.#allowedPieces < 0) return void socket.destroy(new UnreadableError());
      this.#chunks.push(chunk);
      this.#unread += chunk.length;
      this.#wake?.();
    });
    socket.on('error', (error) => (this.#end ??= error));
    socket.once('close', () => {
      this.#end ??= Object.assign(new Error('The broker closed the connection.'), { code: 'ECONNRESET' });
      this.#wake?.();
    });
  }

  get isReusable(): boolean {
    return this.#unread === 0 && this.excuse === undefined && this.socket.writable && this.socket.writableLength === 0;
  }

  /** A broker that sends more than `answerBytes` before the next request is cut off, which bounds memory and work. */
  ask(request: Buffer, answerBytes: number): void {
    this.#allowed = answerBytes;
    this.#allowedPieces = mostPiecesOf(answerBytes);
    this.socket.write(request);
  }

  async read(length: number): Promise<Buffer> {
    if (length < 0 || length > this.#unread + Math.max(this.#allowed, 0)) throw new UnreadableError();
    while (this.#unread < length) {
      if (this.#end) throw this.#end;
      await new Promise<void>((wake) => (this.#wake = wake));
    }
    const all = this.#chunks.length === 1 ? (this.#chunks[0] as Buffer) : Buffer.concat(this.#chunks);
    this.#unread -= length;
    this.#chunks = this.#unread > 0 ? [all.subarray(length)] : [];
    return all.subarray(0, length);
  }

  /** An idle link has nothing to hear but that it is being closed. */
  rest(): void {
    this.#allowed = 0;
  }

  close(): void {
    if (this.farewell && this.isReusable) this.socket.write(this.farewell);
    this.socket.destroy();
  }
}
