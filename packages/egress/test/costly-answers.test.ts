import { createServer } from 'node:net';
import { getDefaultHighWaterMark } from 'node:stream';
import { createServer as createSecureServer } from 'node:tls';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { makeCertificate } from '../../../test/support/certificate.ts';
import { onCleanUp } from '../../../test/support/clean-up.ts';
import { listenOnLoopback } from '../../../test/support/receiver.ts';
import { until } from '../../../test/support/until.ts';
import { AddressGuard, Sender } from '../src/index.ts';

const INTERIM = 'HTTP/1.1 102 Processing\r\n\r\n';
const EMPTY = 'HTTP/1.1 204 OK\r\n\r\n';
const inTinyChunks = (bytes, status = '200 OK') =>
  `HTTP/1.1 ${status}\r\nretry-after: 7\r\ntransfer-encoding: chunked\r\n\r\n${'1\r\nx\r\n'.repeat(bytes)}0\r\n\r\n`;

describe.each(['http', 'https'])('over %s', (scheme) => {
  /** `answer` is given the socket of each request. */
  async function start(answer) {
    const { cert, key } = makeCertificate();
    const sockets = [];
    const serve = (socket) =>
      sockets.push(socket.on('error', () => {}).on('data', (data) => String(data).endsWith('{}') && answer(socket)));
    const port = await listenOnLoopback(
      scheme === 'http' ? createServer(serve) : createSecureServer({ cert, key }, serve),
    );
    const sender = new Sender({ guard: new AddressGuard(['127.0.0.1/32']), ca: String(cert) });
    onCleanUp(() => sender.close());
    const post = {
      url: new URL(`${scheme}://127.0.0.1:${port}`),
      headers: {},
      body: Buffer.from('{}'),
      timeoutMs: 20_000,
    };
    return { sockets, send: (more) => sender.send({ ...post, workspaceKey: 1, ...more }) };
  }

  test('an answer of many lines is read whole, and its connection serves the next request', async () => {
    const answers = [inTinyChunks(2000, '429 No'), EMPTY, INTERIM.repeat(100) + EMPTY, inTinyChunks(300)];
    const { send, sockets } = await start((socket) => socket.write(answers.shift()));
    expect(await send()).toMatchObject({ status: 429, retryAfter: '7', body: Buffer.alloc(2000, 'x') });
    expect([(await send()).status, (await send()).status]).toEqual([204, 204]);
    expect((await send()).body).toEqual(Buffer.alloc(300, 'x'));
    expect(sockets).toHaveLength(1);
  });

  test('so is one that ends with its connection', async () => {
    const body = 'line\r\n'.repeat(9000);
    const { send } = await start((socket) => socket.end(`HTTP/1.0 200 OK\r\n\r\n${body}`));
    expect(String((await send({ neededBytes: 65_536 })).body)).toBe(body);
  });

  test.each([0, 100, 500, 2000])('so is one whose first piece is %i bytes more than a socket buffers', async (more) => {
    const body = 'line\r\n'.repeat(Math.ceil((getDefaultHighWaterMark(false) + more) / 6));
    const { send } = await start((socket) => socket.end(`HTTP/1.0 200 OK\r\n\r\n${body}`));
    // With this timeout, an answer that stalls fails the test.
    expect(String((await send({ neededBytes: 100_000, timeoutMs: 600_000 })).body)).toBe(body);
  });

  test('interim answers without end fail the attempt before its timeout', async () => {
    const { send } = await start((socket) => socket.write(INTERIM.repeat(40_000)));
    expect((await send()).error).toEqual({
      code: 'connection',
      message: expect.stringContaining('could not be read as HTTP (HPE_TOO_MANY_INTERIM_ANSWERS)'),
    });
  });

  test.each([
    ['blank lines', '', '\n', null],
    ['zeros for the size of a chunk', 'HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n', '0', 200],
  ])('%s without end are cut off', async (_name, head, byte, status) => {
    const { send } = await start((socket) => socket.write(head + byte.repeat(2 ** 21)));
    const { error, ...result } = await send({ neededBytes: 65_536, timeoutMs: 600_000 });
    expect(result.status).toBe(status);
    expect(error?.message.includes('HPE_TOO_MANY_BYTES')).toBe(status ? undefined : true);
  });

  test('a head that comes byte by byte is cut off, and its status counts', async () => {
    const { send } = await start((socket) => {
      const more = () => socket.destroyed || socket.write('a', () => setImmediate(more));
      socket.setNoDelay().write('HTTP/1.1 200 OK\r\nlong: ', more);
    });
    expect(await send({ timeoutMs: 600_000 })).toMatchObject({ status: 200, error: null });
  });

  test('an idle connection keeps no body in memory', async () => {
    const { send, sockets } = await start((socket) => socket.write(EMPTY));
    const bodies = [];
    for (let n = 0; n < 2; n++) {
      bodies.push(new WeakRef(Buffer.from('{}')));
      await send({ body: bodies[n].deref() });
    }
    setFlagsFromString('--expose-gc');
    const collect = runInNewContext('gc');
    await until(() => (collect(), bodies.every((body) => !body.deref())));
    expect(sockets.map(({ destroyed }) => destroyed)).toEqual([false]);
  });

  test("another workspace's answer is not read behind those of many lines", async () => {
    const waiting = [];
    const plain = await start((socket) => hold(socket, INTERIM.repeat(60) + EMPTY));
    const costly = await start((socket) => hold(socket, inTinyChunks(10_000)));
    function hold(socket, answer) {
      waiting.push({ socket, answer });
      if (waiting.length < 21) return;
      for (const each of waiting.sort((a, b) => b.answer.length - a.answer.length)) each.socket.write(each.answer);
    }
    const ended = [];
    await Promise.all([
      ...Array.from({ length: 20 }, () => costly.send({ neededBytes: 65_536 }).then(() => ended.push('costly'))),
      plain.send({ workspaceKey: 2 }).then(() => ended.push('plain')),
    ]);
    expect(ended[0]).toBe('plain');
  });
});
