// What handshakes book and take of the event loop.
import { once } from 'node:events';
import { createServer } from 'node:https';
import { connect, createServer as createRelay } from 'node:net';
import { text } from 'node:stream/consumers';
import { connect as connectTls } from 'node:tls';
import { asOneStep, awaitLoopTurn, inSlices } from '@hookline/runtime';
import { makeAuthority, onCurve } from '../../../test/support/authority.ts';
import { onCleanUp } from '../../../test/support/clean-up.ts';
import { listenOnLoopback } from '../../../test/support/receiver.ts';
import { startTicketSink } from '../../../test/support/ticket-sink.ts';
import { until } from '../../../test/support/until.ts';
import { AddressGuard, Sender } from '../src/index.ts';
import { startTls } from '../src/tls-in-turns.ts';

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

test('a turn books what the latest handshake with its origin took, and none after a connection has failed', async () => {
  const dial = () => Promise.reject(Object.assign(new Error('Refused.'), { code: 'ECONNREFUSED' }));
  const sender = new Sender({ guard: new AddressGuard(['127.0.0.1/32']), dial });
  const target = { workspaceKey: 1, url: new URL('https://127.0.0.1:1') };
  const booked = async () => {
    const { bookedMs, end } = await sender.awaitTurn(target, 0);
    return (end(), Math.floor(bookedMs));
  };
  sender.route.origins.endedHandshake(target, 7);
  expect(await booked()).toBe(7);
  await sender.send({ ...target, headers: {}, body: Buffer.from('{}'), timeoutMs: 60_000 });
  expect(await booked()).toBe(0);
});

test('once an origin has shown that its handshakes are costly, they wait for each other, and no other does', async () => {
  const { sender, post, send } = await startReceiver(0);
  const { origins } = sender.route;
  const ended = jest.spyOn(origins, 'endedHandshake');
  await send(1);
  expect(ended).toHaveBeenCalledWith(expect.objectContaining({ url: post.url }), expect.any(Number));
  const [costly, plain] = [1, 2].map((n) => ({ workspaceKey: n, url: new URL(`https://127.0.0.1:${n}`) }));
  origins.endedHandshake(costly, 400);
  const started = [];
  const start = (target) => sender.awaitTurn(target, 0).then(() => started.push(target.workspaceKey));
  await Promise.all([costly, costly, plain, plain].map(start));
  expect([started.toSorted(), started.at(-1)]).toEqual([[1, 1, 2, 2], 1]);
});

test('a server that stops in the middle of a large handshake does not keep the workspace from starting', async () => {
  const [{ post }, sockets] = [await startReceiver(90), []];
  let handedOn = 0;
  const stalling = createRelay((near) => {
    const far = connect(Number(post.url.port), '127.0.0.1');
    sockets.push(near, far);
    near.on('error', () => {}).pipe(far);
    far
      .on('error', () => {})
      .on('data', (chunk) => {
        near.write(chunk.subarray(0, Math.max(20_000 - handedOn, 0)));
        handedOn += chunk.length;
      });
  });
  const socket = connect(await listenOnLoopback(stalling), '127.0.0.1');
  const secure = startTls(socket, { workspaceKey: 1, start: (wire) => connectTls({ socket: wire }), onEnd() {} });
  onCleanUp(() => [secure, ...sockets].forEach((each) => each.destroy()));
  await until(() => socket.bytesRead === 20_000);
  await awaitLoopTurn(1, { guessedMs: 1, expectedMs: () => 1 });
  expect([secure.destroyed, secure.authorized]).toEqual([false, false]);
});

test('a handshake that fails is measured too', async () => {
  const { post } = await startReceiver(3);
  const sender = new Sender({ guard: new AddressGuard(['127.0.0.1/32']) });
  const ended = jest.spyOn(sender.route.origins, 'endedHandshake');
  expect((await sender.send({ ...post, workspaceKey: 1 })).error.code).toBe('tls');
  expect(ended.mock.calls).toEqual([[expect.objectContaining({ url: post.url }), expect.any(Number)]]);
});

function senderTo(port, ca) {
  const sender = new Sender({ guard: new AddressGuard(['127.0.0.1/32']), ca });
  onCleanUp(() => sender.close());
  const post = { url: new URL(`https://127.0.0.1:${port}`), headers: {}, body: Buffer.from('{}'), timeoutMs: 60_000 };
  return (more = {}) => sender.send({ ...post, workspaceKey: 1, ...more });
}

test('an answer arrives after a renegotiation', async () => {
  const { cert, key } = makeAuthority('root');
  const port = await listenOnLoopback(
    createServer({ cert, key, maxVersion: 'TLSv1.2' }, ({ socket }, response) =>
      socket.renegotiate({}, () => response.end('at last')),
    ),
  );
  expect(await senderTo(port, cert)()).toMatchObject({ status: 200, body: Buffer.from('at last') });
});

test('an answer and a close are read while their workspace rests after a long step', async () => {
  const { cert, key } = makeAuthority('root');
  const lines = 'a: b\r\n'.repeat(200);
  const server = createServer({ cert, key }, ({ socket }) =>
    socket.write(`HTTP/1.1 200 OK\r\n${lines}content-length: 0\r\n\r\n`),
  );
  const [connected, port] = [once(server, 'secureConnection'), await listenOnLoopback(server)];
  const send = senderTo(port, cert);
  const post = { workspaceKey: 77 };
  await send(post);
  const [serverSide] = await connected;
  const idle = startTls(connect(port, '127.0.0.1'), {
    ...post,
    start: (wire) => connectTls({ socket: wire, host: '127.0.0.1', ca: cert }),
    onEnd() {},
  });
  await Promise.all([once(idle.resume(), 'secureConnect'), once(server, 'secureConnection')]);
  // The clock stands still after the step, so the rest does not end.
  const start = performance.now();
  const now = jest.spyOn(performance, 'now').mockReturnValue(start);
  jest.spyOn(process, 'cpuUsage').mockReturnValue({ user: 100_000, system: 0 });
  await inSlices(
    77,
    asOneStep(() => now.mockReturnValue(start + 100)),
  );
  expect(await send(post)).toMatchObject({ status: 200 });
  server.closeAllConnections();
  await once(idle, 'close');
  expect(serverSide.destroyed).toBe(true);
});

test('thousands of session tickets are read over many passes of the loop, and the answer after them', async () => {
  const root = makeAuthority('root');
  const port = await startTicketSink(root, 10_000);
  const socket = connect(port, '127.0.0.1');
  const start = (wire) => connectTls({ socket: wire, host: '127.0.0.1', ca: root.cert });
  const secure = startTls(socket, { workspaceKey: 1, start, onEnd() {} });
  onCleanUp(() => secure.destroy());
  let [tickets, inThisPass, most] = [0, 0, 0];
  secure.on('session', () => {
    if (inThisPass++ === 0) setImmediate(() => (inThisPass = 0));
    [tickets, most] = [tickets + 1, Math.max(most, inThisPass)];
    // A known cost, so that the count for a pass does not depend on the machine.
    for (const end = performance.now() + 0.1; performance.now() < end;);
  });
  secure.write('GET / HTTP/1.1\r\nHost: a\r\n\r\n');
  expect(await text(secure)).toMatch(/^HTTP\/1.1 204/);
  expect(tickets).toBe(10_000);
  expect(most).toBeLessThan(150);
});

test.each([
  ['without', () => undefined],
  ['with', (ca) => ({ name: 'own', ca })],
])('a server that prefers DHE gets another key exchange, %s an identity', async (_name, identityOf) => {
  const { cert, key } = makeAuthority('root', { keyType: 'rsa:2048' });
  const ciphers = 'DHE-RSA-AES128-GCM-SHA256:ECDHE-RSA-AES128-GCM-SHA256';
  const port = await listenOnLoopback(
    createServer({ cert, key, ciphers, dhparam: 'auto', maxVersion: 'TLSv1.2' }, ({ socket }, response) =>
      response.end(socket.getCipher().name),
    ),
  );
  const { body } = await senderTo(port, cert)({ identity: identityOf(cert) });
  expect(String(body)).toBe('ECDHE-RSA-AES128-GCM-SHA256');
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
