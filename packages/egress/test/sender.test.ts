import { connect, createServer } from 'node:net';
import { setTimeout as pause } from 'node:timers/promises';
import { parseSettings } from '@hookline/runtime';
import { onCleanUp } from '../../../test/support/clean-up.ts';
import { listenOnLoopback, startReceiver } from '../../../test/support/receiver.ts';
import { until } from '../../../test/support/until.ts';
import { dialDirectly } from '../src/dial.ts';
import { AddressGuard, ProxyUnavailableError, Sender } from '../src/index.ts';
import { stopClock } from './stopped-clock.ts';

const { jest } = import.meta;
const [PUBLIC, PUBLIC_V6, PRIVATE] = ['93.184.215.14', '2606:4700::1111', '10.0.0.1'];
const refuse = () => Promise.reject(Object.assign(new Error(''), { code: 'ECONNREFUSED' }));

/** The resolver gives `answers` in turn. The dialer is a stub, so no address here is ever connected to. */
function stubbedSender(answers, dial, allowed = []) {
  const dialed = [];
  const sender = new Sender({
    guard: new AddressGuard(allowed, async () => answers.shift()),
    dial: (address, ...rest) => (dialed.push(address), dial(address, ...rest)),
  });
  onCleanUp(() => sender.close());
  const send = (url) => sender.send({ url: new URL(url), headers: {}, body: Buffer.from('{}'), timeoutMs: 10_000 });
  return { send, dialed };
}

test('a name that turns private never reaches the dialer', async () => {
  const { send, dialed } = stubbedSender([[PUBLIC], [PRIVATE]], refuse);
  expect((await send('https://shop.test/')).error.code).toBe('connection');
  expect((await send('https://shop.test/')).error.code).toBe('host_not_allowed');
  expect(dialed).toEqual([PUBLIC]);
});

test('of a name with both kinds of address, only the public ones are dialed; and the error has a message', async () => {
  const { send, dialed } = stubbedSender([[PRIVATE, PUBLIC, '::1', PUBLIC_V6]], refuse);
  expect((await send('https://shop.test/')).error).toEqual({
    code: 'connection',
    message: 'No connection could be made to shop.test (ECONNREFUSED).',
  });
  expect(dialed).toEqual([PUBLIC, PUBLIC_V6]);
});

test.each([
  ['first', [PUBLIC_V6, PUBLIC]],
  ['last', [PUBLIC, PUBLIC_V6]],
])('a slow IPv4 address delivers, with a dead IPv6 one %s', async (_place, addresses) => {
  const receiver = await startReceiver();
  const slowly = (signal) => pause(600).then(() => dialDirectly('127.0.0.1', receiver.port, signal));
  const dial = (address, _port, signal) => (address === PUBLIC ? slowly(signal) : new Promise(() => {}));
  const { send } = stubbedSender([addresses], dial, [`${PUBLIC}/32`, `${PUBLIC_V6}/128`]);
  expect(await send('http://shop.test/')).toMatchObject({ status: 200, error: null });
  expect(receiver.requests[0].headers.host).toBe('shop.test');
});

test("a proxy that hangs up without an answer is our fault, and not the endpoint's", async () => {
  const port = await listenOnLoopback(createServer((socket) => socket.once('data', () => socket.destroy())));
  const sender = new Sender({ guard: new AddressGuard(['127.0.0.1/32']), proxyUrl: `http://127.0.0.1:${port}` });
  const post = { url: new URL((await startReceiver()).url), headers: {}, body: Buffer.from('{}'), timeoutMs: 10_000 };
  await expect(sender.send(post)).rejects.toThrow(ProxyUnavailableError);
});

const postTo = (url, more = {}) => ({
  workspaceKey: 1,
  url: new URL(url),
  headers: {},
  body: Buffer.from('{}'),
  timeoutMs: 10_000,
  ...more,
});
const toLoopback = new AddressGuard(['127.0.0.1/32'], async () => ['127.0.0.1']);

function openSender(options = {}) {
  const sender = new Sender({ guard: toLoopback, ...options });
  onCleanUp(() => sender.close());
  return sender;
}

/** Answers the first bytes of each connection with `answer`, and leaves it open. */
async function rawServer(answer) {
  const sockets = [];
  const server = createServer((socket) => {
    sockets.push(socket.on('error', () => {}).once('data', () => socket.write(answer)));
  });
  return { url: `http://127.0.0.1:${await listenOnLoopback(server)}`, sockets };
}

test('a request accepts anything, unless the endpoint says otherwise', async () => {
  const [sender, receiver] = [openSender(), await startReceiver()];
  await sender.send(postTo(receiver.url));
  await sender.send(postTo(receiver.url, { headers: { ACCEPT: 'text/xml' } }));
  expect(receiver.requests.map(({ headers }) => headers.accept)).toEqual(['*/*', 'text/xml']);
});

test.each([
  ['a space in a name', 'HTTP/1.1 200 OK\r\nBad Header: x\r\n\r\n', 200, undefined],
  ['a control character', 'HTTP/1.1 202 OK\r\nA: \x01\r\n\r\n', 202, undefined],
  ['100 KB', `HTTP/1.1 200 OK\r\nA: ${'a'.repeat(100_000)}\r\n\r\n`, 200, undefined],
  ['bare line feeds', 'HTTP/1.0 200\nA: b\n\n', 200, undefined],
  ['early hints first', 'HTTP/1.1 103 Hints\r\n\r\nHTTP/1.1 200 OK\r\nBad Header: x\r\n\r\n', 200, undefined],
  ['a failure', 'HTTP/1.1 500 No\r\nBad Header: x\r\n\r\nHTTP/1.1 200 OK\r\n\r\n', 500, 'http_status'],
  ['a status of four digits', 'HTTP/1.1 2000 OK\r\n\r\n', null, 'connection'],
])('the status line decides when the headers are broken: %s', async (_name, answer, status, code) => {
  const { url, sockets } = await rawServer(answer);
  const result = await openSender().send(postTo(url));
  expect([result.status, result.error?.code]).toEqual([status, code]);
  await until(() => sockets[0].destroyed);
  expect(sockets).toHaveLength(1);
});

test.each(['idle', 'in use'])(
  'a connection that is %s at 60 s is not used again, so a name that moved is followed',
  async (state) => {
    const [old, moved] = [await startReceiver(), await startReceiver()];
    const ports = { [PUBLIC]: old.port, [PUBLIC_V6]: moved.port };
    const dial = (address, _port, signal) => dialDirectly('127.0.0.1', ports[address], signal);
    const { send } = stubbedSender([[PUBLIC], [PUBLIC_V6]], dial, [`${PUBLIC}/32`, `${PUBLIC_V6}/128`]);
    const startClock = stopClock(jest);
    try {
      await send('http://shop.test/');
      jest.advanceTimersByTime(59_000);
      if (state === 'in use') old.answer = () => (jest.advanceTimersByTime(1000), 200);
      expect((await send('http://shop.test/')).status).toBe(200);
      jest.advanceTimersByTime(1000);
      await send('http://shop.test/');
    } finally {
      startClock();
    }
    expect([old.requests.length, moved.requests.length]).toEqual([2, 1]);
  },
);

test('a look-up that stalls gives one error, whether the resolver or the attempt gives up first', async () => {
  const resolvers = [
    () => new Promise(() => {}),
    () => Promise.reject(Object.assign(new Error(''), { code: 'ETIMEOUT' })),
  ];
  for (const resolve of resolvers) {
    const sender = openSender({ guard: new AddressGuard([], resolve) });
    expect((await sender.send(postTo('https://shop.test/', { timeoutMs: 200 }))).error).toEqual({
      code: 'dns',
      message: 'The name shop.test could not be resolved (ETIMEOUT).',
    });
  }
});

describe('the proxy', () => {
  const sendThrough = async (head, url, noProxy = []) =>
    openSender({ proxyUrl: (await rawServer(`HTTP/1.1 ${head}\r\n\r\n`)).url, noProxy }).send(postTo(url));

  test.each(['200 OK', '204 No Content'])('opens the tunnel with %s', async (head) => {
    const receiver = await startReceiver();
    const proxy = createServer((socket) =>
      socket
        .on('error', () => {})
        .once('data', () => {
          socket.write(`HTTP/1.1 ${head}\r\n\r\n`);
          socket.pipe(connect(receiver.port, '127.0.0.1').on('error', () => {})).pipe(socket);
        }),
    );
    const sender = openSender({ proxyUrl: `http://127.0.0.1:${await listenOnLoopback(proxy)}` });
    expect(await sender.send(postTo(receiver.url))).toMatchObject({ status: 200, error: null });
  });

  test.each(['401 No', '407 No'])('refuses our credentials with %s', async (head) => {
    await expect(sendThrough(head, (await startReceiver()).url)).rejects.toThrow(ProxyUnavailableError);
  });

  test.each([
    ['403 No', 'host_not_allowed'],
    ['407 No\r\nX-Smokescreen-Error: denied', 'host_not_allowed'],
    ['502 No\r\nX-Smokescreen-Error: failed to connect', 'connection'],
  ])('answers %j, which is %s', async (head, code) => {
    const { error } = await sendThrough(head, (await startReceiver()).url);
    expect(error).toEqual({ code, message: expect.stringContaining('egress proxy') });
  });

  test.each([
    ['shop.test', 'shop.test', 200],
    ['Shop.Test.', 'eu.shop.test.', 200],
    ['shop.test', 'myshop.test', null],
    ['*.shop.test', 'eu.shop.test', 200],
    ['.shop.test', 'shop.test', null],
    ['other.test, 127.0.0.0/8', 'shop.test', 200],
    ['127.0.0.1', '127.0.0.1', 200],
    ['10.0.0.0/8,::1', 'shop.test', null],
  ])('with HOOKLINE_EGRESS_NO_PROXY=%s, %s gets %s', async (list, host, status) => {
    const noProxy = parseSettings({ HOOKLINE_EGRESS_NO_PROXY: list }).HOOKLINE_EGRESS_NO_PROXY;
    const { port } = await startReceiver();
    expect((await sendThrough('403 No', `http://${host}:${port}/`, noProxy)).status).toBe(status);
  });

  test('is bypassed only for addresses that the guard allows', async () => {
    const dial = jest.fn(refuse);
    const guard = new AddressGuard([], async () => [PRIVATE]);
    const sender = openSender({
      guard,
      dial,
      proxyUrl: (await rawServer('')).url,
      noProxy: ['shop.test', '10.0.0.0/8'],
    });
    expect((await sender.send(postTo('https://shop.test/'))).error.code).toBe('host_not_allowed');
    expect(dial).not.toHaveBeenCalled();
  });
});
