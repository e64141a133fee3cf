import { createServer } from 'node:https';
import { makeAuthority } from '../../../test/support/authority.ts';
import { onCleanUp } from '../../../test/support/clean-up.ts';
import { listenOnLoopback } from '../../../test/support/receiver.ts';
import { until } from '../../../test/support/until.ts';
import { AddressGuard, Sender } from '../src/index.ts';

test('idle TLS sockets that have sent large bodies are bounded by those bytes, and others stay open', async () => {
  const { cert, key } = makeAuthority('root');
  const sockets = [];
  const server = createServer({ cert, key, keepAliveTimeout: 60_000 }, (request, response) =>
    request.resume().on('end', () => response.end()),
  );
  const port = await listenOnLoopback(server.on('secureConnection', (socket) => sockets.push(socket)));
  const sender = new Sender({ guard: new AddressGuard(['127.0.0.1/32']), ca: cert });
  onCleanUp(() => sender.close());
  const post = { workspaceKey: 1, url: new URL(`https://127.0.0.1:${port}`), headers: {}, timeoutMs: 60_000 };
  const send = async (name, bytes) =>
    expect((await sender.send({ ...post, identity: { name, ca: cert }, body: Buffer.alloc(bytes) })).status).toBe(200);
  const open = () => sockets.map(({ destroyed }) => !destroyed);

  for (let n = 0; n < 30; n++) await send('small', 1000);
  for (let n = 0; n < 30; n++) await send(`large ${n}`, 2 ** 21);
  await until(() => open().filter(Boolean).length === 24);
  expect(open()).toEqual([true, ...Array(7).fill(false), ...Array(23).fill(true)]);
});
