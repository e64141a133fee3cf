import { connect, type Socket } from 'node:net';

/** Connects to one address. Aborting ends the try, and has no effect on a socket that was already handed over. */
export type Dial = (address: string, port: number, signal: AbortSignal) => Promise<Socket>;

const HEAD_START_MS = 250;
/** Aborting without a reason would make an error, with its stack, for every connection. */
export const GIVEN_UP = new Error('The connection was given up.');

export const dialDirectly: Dial = (host, port, signal) =>
  new Promise((resolve, reject) => {
    const socket = connect({ host, port, noDelay: true });
    const abort = (): void => void socket.destroy(GIVEN_UP);
    signal.addEventListener('abort', abort);
    socket.on('error', reject).once('connect', () => {
      signal.removeEventListener('abort', abort);
      resolve(socket);
    });
  });

/**
 * Happy Eyeballs (RFC 8305): each address gets a head start on the next, and the first to connect wins.
 * Node's own version drops a try when it starts the next, and so fails where the only working address is slow.
 */
export function dialFirst(
  dial: Dial,
  addresses: readonly string[],
  port: number,
  signal: AbortSignal,
): Promise<Socket> {
  return new Promise((resolve, reject) => {
    const waiting = [...addresses];
    const tries: AbortController[] = [];
    const errors: unknown[] = [];
    let timer: NodeJS.Timeout | undefined;
    let over = false;

    function end(): void {
      over = true;
      clearTimeout(timer);
      for (const each of tries) each.abort(GIVEN_UP);
    }

    function tryNext(): void {
      clearTimeout(timer);
      const address = waiting.shift();
      if (address === undefined || over) return;
      const controller = new AbortController();
      tries.push(controller);
      timer = setTimeout(tryNext, HEAD_START_MS);
      dial(address, port, controller.signal).then(
        (socket) => {
          if (over) socket.destroy();
          else resolve(socket);
          end();
        },
        (error: unknown) => (errors.push(error) === addresses.length ? reject(errors[0]) : tryNext()),
      );
    }

    signal.throwIfAborted();
    signal.addEventListener('abort', () => {
      end();
      reject(signal.reason);
    });
    tryNext();
  });
}
