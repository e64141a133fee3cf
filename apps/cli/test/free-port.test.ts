import { once } from 'node:events';
import { createServer } from 'node:net';
import { freePort } from '../src/servers/free-port.ts';

test('ports that are asked for together differ, and are none that the system gives to a connection', async () => {
  const ports = await Promise.all(Array.from({ length: 300 }, freePort));
  expect(new Set(ports).size).toBe(300);
  expect(Math.max(...ports)).toBeLessThan(32_768);
});

test('a port that is in use is passed over', async () => {
  const taken = (await freePort()) + 1;
  const server = createServer().listen(taken, '127.0.0.1');
  // If another program has the port, it is in use just the same.
  await once(server, 'listening').catch(() => {});
  const port = await freePort();
  server.close();
  expect(port).not.toBe(taken);
});
