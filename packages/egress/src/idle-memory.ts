// A TLS socket keeps a buffer as large as its largest write, outside the heap, until it closes. A bound on the number of
// idle sockets is therefore none on their memory. Those that have sent much are counted here, and the oldest are closed.
import type { Duplex } from 'node:stream';
import { TLSSocket } from 'node:tls';
import { LRUCache } from 'lru-cache';

const MAX_IDLE_BYTES = 48 * 1024 * 1024;
/** Up to this, the number of sockets is bound enough. */
const FREE_BYTES = 16 * 1024;

const sent = new WeakMap<Duplex, { total: number; largest: number }>();
const idle = new LRUCache<Duplex, number>({
  maxSize: MAX_IDLE_BYTES,
  sizeCalculation: (bytes) => bytes,
  dispose: (_bytes, socket, reason) => reason === 'evict' && socket.destroy(),
});

/** Call it after each request that leaves the socket idle. */
export function countIdleMemory(socket: Duplex): void {
  if (!(socket instanceof TLSSocket)) return;
  const before = sent.get(socket) ?? { total: 0, largest: 0 };
  const largest = Math.max(before.largest, socket.bytesWritten - before.total);
  sent.set(socket, { total: socket.bytesWritten, largest });
  if (largest > FREE_BYTES) idle.set(socket, largest);
}

/** For a socket that is in use again, or closed. */
export function forgetIdleMemory(socket: Duplex): void {
  idle.delete(socket);
}
