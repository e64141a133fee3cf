// A handshake costs many times what a request does, so a socket that could serve again must not be closed.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { Worker } from 'node:worker_threads';
import { makeCertificate } from '../../../test/support/certificate.ts';
import { onCleanUp } from '../../../test/support/clean-up.ts';
import { listenOnLoopback } from '../../../test/support/receiver.ts';
import { AddressGuard, Sender } from '../src/index.ts';

const [CONNECTIONS, ANSWERS] = [0, 1];

/** It has a thread, so that it can answer while the sender's event loop is held up. `/early` answers at once, and hangs up. */
const SERVER = `
  const { parentPort, workerData: { tls, counts } } = require('node:worker_threads');
  const count = (index) => () => (Atomics.add(counts, index, 1), Atomics.notify(counts, index));
  const server = require('node:https').createServer(tls, ({ url, socket }, response) => {
    if (url === '/early') response.writeHead(413).end('No.', () => socket.destroy());
    else response.end(count(${ANSWERS}));
  });
  server.on('connection', count(${CONNECTIONS})).listen(0, '127.0.0.1', () => parentPort.postMessage(server.address().port));`;

function senderTo(url, ca) {
  const sender = new Sender({ guard: new AddressGuard(['127.0.0.1/32']), ca });
  onCleanUp(() => sender.close());
  return (body = Buffer.from('{}')) =>
    sender.send({ workspaceKey: 1, url: new URL(url), headers: {}, body, timeoutMs: 60_000 });
}

async function startSecureServer(path) {
  const { cert, key } = makeCertificate();
  const counts = new Int32Array(new SharedArrayBuffer(8));
  const thread = new Worker(SERVER, { eval: true, execArgv: [], workerData: { tls: { cert, key }, counts } });
  onCleanUp(() => thread.terminate());
  const [port] = await once(thread, 'message');
  return { counts, send: senderTo(`https://127.0.0.1:${port}${path}`, cert) };
}

test('a receiver that answers before it has read the body, and then hangs up, does not end the process', async () => {
  const { send } = await startSecureServer('/early');
  // More than loopback's buffers take, so that the write is still under way.
  const body = Buffer.alloc(8_000_000);
  for (let count = 0; count < 25; count++)
    expect(['http_status', 'connection']).toContain((await send(body)).error.code);
});

test('a socket is kept though the answer is read before Node has told that the request was written', async () => {
  const { counts, send } = await startSecureServer('/');
  await send();

  // As on a busy worker: one timer starts the request, and the next keeps the loop until the answer has come.
  for (let answered = 1; answered <= 5; answered++) {
    await new Promise(setImmediate);
    const sent = new Promise((resolve) => setTimeout(() => resolve(send()), 1));
    setTimeout(() => Atomics.wait(counts, ANSWERS, answered, 1000), 1);
    expect((await sent).status).toBe(200);
  }
  expect(counts[CONNECTIONS]).toBe(1);
});

test('an origin that many endpoints share keeps all its sockets', async () => {
  const AT_ONCE = 300;
  const open = [];
  let connections = 0;
  const server = createServer({ keepAliveTimeout: 60_000 }, (_request, response) => {
    if (open.push(response) === AT_ONCE) for (const each of open.splice(0)) each.end();
  }).on('connection', () => connections++);
  const send = senderTo(`http://127.0.0.1:${await listenOnLoopback(server)}`);
  for (let round = 0; round < 2; round++) {
    await Promise.all(Array.from({ length: AT_ONCE }, () => send()));
    await new Promise(setImmediate);
  }
  expect(connections).toBe(AT_ONCE);
});
