// The server decides what its bytes cost us. Checking its chain of certificates takes from under 1 ms to over 100, and it may
// ask us to sign. Later it may renegotiate, or send thousands of session tickets, which look like an answer from outside. Given
// a socket, Node does that work the moment that the bytes arrive, for any number of sockets in one pass of the loop. So TLS gets
// a plain stream instead, which hands on all bytes in the workspace's turns.
import type { Socket } from 'node:net';
import { Duplex } from 'node:stream';
import { TLSSocket, type DetailedPeerCertificate } from 'node:tls';
import { expectLongStep, inSlices, startComputing, type Sliced } from '@hookline/runtime';
import { readInTurns } from './read-in-turns.ts';

/** Bytes, the end of them, or what broke the connection. */
type Arrival = Buffer | null | Error;

const MOST_WAITING_STEPS = 4;
const STEP_BYTES = 4096;
/** A public server sends about 5 KB for a handshake. */
const [LARGE_HANDSHAKE_BYTES, LARGE_HANDSHAKE_MS] = [16 * 1024, 150];

/**
 * To check the host's name, Node describes every certificate that the server sent, verified or not. Many releases of
 * Node 24 to 26 crash there on a curve that has no NIST name, so any receiver could end a worker. The check needs only
 * the first certificate. `getPeerX509Certificate` would not crash, but it leaks memory with each handshake.
 */
function describeFirstCertificate(this: TLSSocket): DetailedPeerCertificate {
  return TLSSocket.prototype.getPeerCertificate.call(this, false) as DetailedPeerCertificate;
}

export interface Handshake {
  workspaceKey: number;
  /** Calls `tls.connect`, or its like, with this for a socket. */
  start(wire: Socket): TLSSocket;
  /** With the time that it took of the event loop, whether or not it succeeded. */
  onEnd(ms: number): void;
}

/** Only the TLS socket above it closes it, since that may still hold an unread answer when the server has gone. */
class Wire extends Duplex {
  readonly secure: TLSSocket;
  readonly #waiting: Arrival[] = [];
  #isSecure = false;
  #wantsMore = true;
  #isHandingOn = false;
  #handshakeMs: number;
  #endLongStep: (() => void) | undefined;

  constructor(
    private readonly socket: Socket,
    private readonly handshake: Handshake,
  ) {
    super({ autoDestroy: false, readableHighWaterMark: STEP_BYTES });
    const computedMs = startComputing();
    // Node takes any stream, though not all of its types say so.
    this.secure = handshake.start(this as Duplex as Socket).once('secureConnect', () => (this.#isSecure = true));
    this.#handshakeMs = computedMs();
    const arrive = (arrival: Arrival = null): void => this.#arrive(arrival);
    socket.allowHalfOpen = true;
    socket.on('data', arrive).on('end', arrive).on('error', arrive).resume();
  }

  override _read(): void {
    this.#wantsMore = true;
    this.#goOn();
  }

  /** A write that fails arrives as the socket's error, after the bytes that may explain it. */
  override _writev(writes: { chunk: Buffer }[], done: () => void): void {
    this.socket.cork();
    writes.forEach(({ chunk }, n) => this.socket.write(chunk, n === writes.length - 1 ? () => done() : undefined));
    this.socket.uncork();
  }

  override _final(done: () => void): void {
    this.socket.end();
    done();
  }

  override _destroy(_error: Error | null, done: () => void): void {
    this.socket.destroy();
    done();
  }

  #arrive(arrival: Arrival): void {
    if (!Buffer.isBuffer(arrival)) this.#waiting.push(arrival);
    else
      for (let at = 0; at < arrival.length; at += STEP_BYTES) this.#waiting.push(arrival.subarray(at, at + STEP_BYTES));
    if (!this.#isSecure && this.socket.bytesRead > LARGE_HANDSHAKE_BYTES && this.#canHandOn())
      this.#endLongStep ??= expectLongStep(this.handshake.workspaceKey, LARGE_HANDSHAKE_MS);
    this.#goOn();
    this.#setFlow();
  }

  #canHandOn(): boolean {
    return this.#waiting.length > 0 && this.#wantsMore && !this.secure.destroyed;
  }

  #goOn(): void {
    if (this.#isHandingOn || !this.#canHandOn()) return;
    this.#isHandingOn = true;
    const inTurns = this.#isSecure ? readInTurns : inSlices<void>;
    inTurns(this.handshake.workspaceKey, this.#handOnWaiting()).then(
      () => this.#goOn(),
      (error: Error) => this.#handOn(error),
    );
  }

  /** It stops where the handshake ends, since what follows takes its turns in another line. */
  *#handOnWaiting(): Sliced<void> {
    const wasSecure = this.#isSecure;
    try {
      while (this.#canHandOn()) {
        if (this.#isSecure) this.#handOn(this.#waiting.shift() as Arrival);
        else this.#continueHandshake();
        this.#setFlow();
        if (this.#isSecure !== wasSecure) return;
        if (this.#canHandOn()) yield;
      }
    } finally {
      // Not at the end of the handshake, which the server could put off, and so stop the workspace's other endpoints.
      this.#endLongStep?.();
      [this.#isHandingOn, this.#endLongStep] = [false, undefined];
    }
  }

  #continueHandshake(): void {
    const computedMs = startComputing();
    this.#handOn(this.#waiting.shift() as Arrival);
    this.#handshakeMs += computedMs();
    if (this.#isSecure || this.secure.destroyed) this.handshake.onEnd(this.#handshakeMs);
  }

  #handOn(arrival: Arrival): void {
    if (arrival === null || Buffer.isBuffer(arrival)) this.#wantsMore = this.push(arrival);
    else this.secure.destroy(arrival);
  }

  #setFlow(): void {
    if (this.#waiting.length < MOST_WAITING_STEPS) this.socket.resume();
    else this.socket.pause();
  }
}

export function startTls(socket: Socket, handshake: Handshake): TLSSocket {
  const { secure } = new Wire(socket, handshake);
  // Over a plain stream, Node would do nothing for these three, which an agent calls for an idle socket.
  secure.ref = () => (socket.ref(), secure);
  secure.unref = () => (socket.unref(), secure);
  secure.setKeepAlive = (enable, delay) => (socket.setKeepAlive(enable, delay), secure);
  secure.allowHalfOpen = false;
  secure.getPeerCertificate = describeFirstCertificate;
  return secure;
}
