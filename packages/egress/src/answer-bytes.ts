// Two things need an answer's bytes before Node parses them.
//
// Its cost. Node parses all that has arrived in one go, and each header, interim answer and chunk of a body costs a call into
// JavaScript. 64 KiB of those take tens of milliseconds, and hundreds of sockets may have that much in one pass of the loop. Each
// of them ends in a line break, so an answer with many lines is held back, and handed to Node bit by bit in its workspace's turns.
// What takes no turns, such as decrypting each record or skipping blank lines, is bounded by the answer's bytes and its pieces.
//
// Its status. Node reports that only once all the headers have been parsed. A receiver that says 200 has taken the event whatever
// follows, and must not get it again. So the first bytes are kept until Node has accepted the head.
import type { ClientRequest } from 'node:http';
import type { Socket } from 'node:net';
import { Readable } from 'node:stream';
import type { Sliced } from '@hookline/runtime';
import { readInTurns } from './read-in-turns.ts';

const LINE_BREAK = Buffer.from('\r\n');
const FREE_LINES = 100;
const STEP_BYTES = 512;
/** Such as 103 Early Hints, or a 102 Processing for each second that a timeout can have. */
const MOST_INTERIM_ANSWERS = 100;
/** Far more than a head and the part of a body that is wanted. */
const [MOST_BYTES, MOST_PIECES] = [256 * 1024, 1000];
const KEPT_BYTES = 64 * 1024;
const FINAL_STATUS = /^HTTP\/1\.[01] ([2-9]\d\d)[ \r\n]/;
const INTERIM_STATUS = /^HTTP\/1\.[01] 1\d\d[ \r\n]/;

/** Node's parser has codes that start in the same way. */
const unreadable = (code: `HPE_${string}`): Error => Object.assign(new Error('The answer cannot be read.'), { code });

function countLines(chunk: Buffer, most: number): number {
  let [lines, at] = [0, -1];
  while (lines < most && (at = chunk.indexOf(LINE_BREAK, at + 1)) >= 0) lines++;
  return lines;
}

function statusIn(chunks: Buffer[]): number | undefined {
  const heads = Buffer.concat(chunks)
    .toString('latin1')
    .split(/(?<=\n)\r?\n/, MOST_INTERIM_ANSWERS + 1);
  const status = FINAL_STATUS.exec(heads.find((head) => !INTERIM_STATUS.test(head)) ?? '')?.[1];
  return status === undefined ? undefined : Number(status);
}

/** Gives the function that takes a chunk of an answer with many lines in place of the socket's own `push`. */
function pushInTurns(socket: Socket, workspaceKey: number): (chunk: Buffer) => boolean {
  // While a stream has such a listener, it gives only what is asked of it. `pause` would not do, since Node resumes.
  const hold = (): void => {};
  let isHeld = false;
  function* handOn(): Sliced<void> {
    while (socket.readableLength > 0 && !socket.destroyed) {
      yield;
      if (!socket.destroyed) socket.read(Math.min(socket.readableLength, STEP_BYTES));
    }
    isHeld = false;
    socket.off('readable', hold).resume();
  }
  return (chunk) => {
    if (isHeld) return Readable.prototype.push.call(socket, chunk);
    isHeld = true;
    Readable.prototype.push.call(socket.on('readable', hold), chunk);
    readInTurns(workspaceKey, handOn()).catch((error: Error) => socket.destroy(error));
    // The first turn may have made room already. The stream has then asked for more, and would not ask again after a refusal.
    return socket.readableLength < socket.readableHighWaterMark;
  };
}

/** An idle socket keeps what this makes, so it must not be able to reach the request, with its body. */
function interceptBytes(socket: Socket, workspaceKey: number, keep: (chunk: Buffer) => void): void {
  let [bytes, pieces, freeLines] = [0, 0, FREE_LINES];
  let pushCostly: ((chunk: Buffer) => boolean) | undefined;
  // The socket's next request replaces this.
  socket.push = (chunk: Buffer | null): boolean => {
    if (!chunk) return Readable.prototype.push.call(socket, chunk);
    if (bytes > MOST_BYTES || ++pieces > MOST_PIECES) {
      socket.destroy(unreadable(bytes > MOST_BYTES ? 'HPE_TOO_MANY_BYTES' : 'HPE_TOO_MANY_PIECES'));
      return false;
    }
    if (bytes < KEPT_BYTES) keep(chunk);
    bytes += chunk.length;
    freeLines -= countLines(chunk, freeLines);
    if (freeLines > 0) return Readable.prototype.push.call(socket, chunk);
    return (pushCostly ??= pushInTurns(socket, workspaceKey))(chunk);
  };
}

class Head {
  #chunks: Buffer[] | undefined = [];
  readonly keep = (chunk: Buffer): void => void this.#chunks?.push(chunk);
  readonly forget = (): void => (this.#chunks = undefined);
  readonly status = (): number | undefined => statusIn(this.#chunks ?? []);
}

/** Gives a function that reads the status from the bytes, for when Node never reports one. */
export function watchAnswer(request: ClientRequest, workspaceKey: number): () => number | undefined {
  const head = new Head();
  let interimAnswers = 0;
  request.once('socket', (socket) => interceptBytes(socket, workspaceKey, head.keep)).once('response', head.forget);
  request.on('information', () => {
    if (++interimAnswers > MOST_INTERIM_ANSWERS) request.destroy(unreadable('HPE_TOO_MANY_INTERIM_ANSWERS'));
  });
  return head.status;
}
