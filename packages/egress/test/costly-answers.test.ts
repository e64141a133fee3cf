import { createServer } from 'node:net';
import { createServer as createSecureServer } from 'node:tls';
import { makeCertificate } from '../../../test/support/certificate.ts';
import { onCleanUp } from '../../../test/support/clean-up.ts';
import { listenOnLoopback } from '../../../test/support/receiver.ts';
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

  test('interim answers without end fail the attempt before its timeout', async () => {
    const { send } = await start((socket) => socket.write(INTERIM.repeat(40_000)));
    expect((await send()).error).toEqual({
      code: 'connection',
      message: expect.stringContaining('could not be read as HTTP (HPE_TOO_MANY_INTERIM_ANSWERS)'),
    });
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
