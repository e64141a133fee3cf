// What handshakes book and take of the event loop.
import { createServer } from 'node:https';
import { connect, createServer as createRelay } from 'node:net';
import { awaitLoopTurn } from '@hookline/runtime';
import { makeAuthority, onCurve } from '../../../test/support/authority.ts';
import { onCleanUp } from '../../../test/support/clean-up.ts';
import { listenOnLoopback } from '../../../test/support/receiver.ts';
import { until } from '../../../test/support/until.ts';
import { AddressGuard, Sender } from '../src/index.ts';

const { jest } = import.meta;

afterEach(() => jest.restoreAllMocks());

test("a handshake that its attempt has not booked waits for a turn, ahead of the workspace's new attempts", async () => {
  jest.useFakeTimers({ doNotFake: ['nextTick', 'setImmediate', 'queueMicrotask'] });
  const steps = [];
  const dial = async (_address, port) => {
    steps.push(port);
    throw Object.assign(new Error('Refused.'), { code: 'ECONNREFUSED' });
  };
  const sender = new Sender({ guard: new AddressGuard(['127.0.0.1/32']), dial });
  const to = (port) => ({ workspaceKey: 1, url: new URL(`https://127.0.0.1:${port}`) });
  const send = (port) => sender.send({ ...to(port), headers: {}, body: Buffer.from('{}'), timeoutMs: 60_000 });
  const settle = async () => {
    for (let turn = 0; turn < 20; turn++) await new Promise(setImmediate);
  };
  try {
    await sender.awaitTurn(to(1), 0);
    await jest.advanceTimersByTimeAsync(10);
    await awaitLoopTurn('other', { guessedMs: 1000, expectedMs: () => 1000 });
    void awaitLoopTurn(1, { guessedMs: 1000, expectedMs: () => 1000 }).then(() => steps.push('new attempt'));
    await send(1);
    // As a token server is, and a second connection for one turn.
    const unbooked = [send(2), send(1)];
    await settle();
    expect(steps).toEqual([1]);
    await jest.advanceTimersByTimeAsync(1100);
    await Promise.all(unbooked);
    expect(steps.slice(0, 2)).toEqual([1, 1]);
    expect(steps.slice(2)).toEqual(expect.arrayContaining([2, 'new attempt']));
  } finally {
    jest.useRealTimers();
  }
});

/** Closes each connection. `relay` gets the server's side and the client's of each, and passes on the server's bytes. */
async function startReceiver(links, relay = (server, client) => server.pipe(client)) {
  const keyType = onCurve('P-521');
  const chain = [makeAuthority('root', { keyType })];
  while (chain.length <= links) chain.unshift(chain[0].issue(`link-${chain.length}`, { keyType }));
  const { cert, key } = chain[0].issue('server');
  const ca = chain.pop().cert;
  const port = await listenOnLoopback(
    createServer({ cert: cert + chain.map((link) => link.cert).join(''), key }, (request, response) =>
      request.resume().on('end', () => response.writeHead(204, { connection: 'close' }).end()),
    ),
  );
  const front = await listenOnLoopback(
    createRelay((client) => {
      const server = connect(port, '127.0.0.1').on('error', () => {});
      client.on('error', () => {}).on('close', () => server.destroy());
      relay(client.pipe(server), client);
    }),
  );
  const sender = new Sender({ guard: new AddressGuard(['127.0.0.1/32']), ca });
  onCleanUp(() => sender.close());
  const post = { url: new URL(`https://127.0.0.1:${front}`), headers: {}, body: Buffer.from('{}'), timeoutMs: 60_000 };
  return { sender, post, send: (workspaceKey) => sender.send({ ...post, workspaceKey }) };
}

test("another workspace's handshake is not made behind those with a long chain of certificates", async () => {
  const held = [];
  const hold = (server, client) => server.once('readable', () => held.push(() => server.pipe(client)));
  const [costly, plain] = [await startReceiver(30, hold), await startReceiver(0, hold)];
  const ended = [];
  const sent = Array.from({ length: 40 }, () => costly.send(1).then(({ status }) => ended.push(`costly ${status}`)));
  await until(() => held.length === 40);
  sent.push(plain.send(2).then(({ status }) => ended.push(`plain ${status}`)));
  await until(() => held.length === 41);
  held.forEach((release) => release());
  await Promise.all(sent);
  expect(ended.indexOf('plain 204')).toBeLessThan(20);
  expect(ended.toSorted()).toEqual([...Array(40).fill('costly 204'), 'plain 204']);
});

test('a turn books what the latest handshake with its origin took', async () => {
  const { sender, post, send } = await startReceiver(30);
  const booked = async () => {
    const { bookedMs, end } = await sender.awaitTurn({ ...post, workspaceKey: 1 }, 0);
    return (end(), bookedMs);
  };
  const first = await booked();
  await send(1);
  await until(async () => (await booked()) > first);
  expect(await booked()).toBeGreaterThan(first);
});

test.each([
  ['closed', (client) => client.end()],
  ['reset', (client) => client.resetAndDestroy()],
])('a connection that is %s in the middle of its handshake fails the attempt at once', async (_how, stop) => {
  const { send } = await startReceiver(0, (server, client) =>
    server.once('data', (flight) => client.write(flight.subarray(0, 300), () => stop(client))),
  );
  expect((await send(1)).error).toEqual({ code: 'tls', message: expect.stringContaining('(ECONNRESET)') });
});
