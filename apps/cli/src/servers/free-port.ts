import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { SetupError } from '@hookline/runtime';

/**
 * Below the ports that Linux (from 32768) and macOS (from 49152) hand out by themselves. One of those would be free
 * only until the next connection of any program, which may come before our server has started, or while it restarts.
 */
const FIRST_PORT = 20_000;
const PORTS = 32_768 - FIRST_PORT;

/** Counts on from a random place, so that no port is given twice before it is used. */
let cursor = randomInt(PORTS);

/** A port on loopback for another program to listen on. */
export async function freePort(): Promise<number> {
  for (let tried = 0; tried < PORTS; tried++) {
    const port = FIRST_PORT + (cursor++ % PORTS);
    const server = createServer().listen(port, '127.0.0.1');
    try {
      await once(server, 'listening');
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'EADDRINUSE') continue;
      throw error;
    }
    await once(server.close(), 'close');
    return port;
  }
  throw new SetupError(`No port from ${FIRST_PORT} to ${FIRST_PORT + PORTS - 1} is free.`);
}
