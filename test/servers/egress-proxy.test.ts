import { connect } from 'node:net';
import { createServer } from 'node:tls';
import { freePort } from '../../apps/cli/src/servers/free-port.ts';
import { makeCertificate } from '../support/certificate.ts';
import { runHookline } from '../support/process.ts';
import { listenOnLoopback, startReceiver } from '../support/receiver.ts';
import { startSystem } from '../support/system.ts';
import { startTinyproxy } from './proxy-programs.ts';

const certificate = makeCertificate();
const [plain, secure, forbidden] = [
  await startReceiver(),
  await startReceiver(200, { tls: certificate }),
  await startReceiver(),
];
const port = await freePort();
const proxy = await startTinyproxy(port, [plain.port, secure.port, port]);
const proxyUrl = (password = 'secret') => `http://hookline:${password}@127.0.0.1:${port}`;
const system = await startSystem({ NODE_EXTRA_CA_CERTS: certificate.path }, ['api', 'janitor']);

/** Publishes one event to a new endpoint. */
async function publishTo(receiver) {
  const workspace = await system.workspace({ policy: { retry_schedule: [] } });
  const endpoint = await workspace.addEndpoint(receiver);
  await workspace.publish();
  return { ended: async () => (await workspace.ended(endpoint, 1))[0] };
}

async function deliverWith(settings, receiver) {
  const worker = await system.run('worker', settings);
  const delivery = await (await publishTo(receiver)).ended();
  await worker.stop();
  return delivery;
}

async function doctorWith(url) {
  const { stdout } = await runHookline(['doctor', '--json'], {
    env: { ...system.env, HOOKLINE_EGRESS_PROXY_URL: url },
  });
  return JSON.parse(/^.*"check":"egress proxy".*$/m.exec(stdout)[0]);
}

test.each([
  ['http', plain],
  ['https', secure],
])('a delivery by %s goes through Tinyproxy', async (_name, receiver) => {
  expect((await deliverWith({ HOOKLINE_EGRESS_PROXY_URL: proxyUrl() }, receiver)).status).toBe('delivered');
  await proxy.printed(new RegExp(`CONNECT 127.0.0.1:${receiver.port}`));
});

test('a destination that it refuses is host_not_allowed, and is reached once HOOKLINE_EGRESS_NO_PROXY lists it', async () => {
  const settings = { HOOKLINE_EGRESS_PROXY_URL: proxyUrl() };
  expect((await deliverWith(settings, forbidden)).last_error).toMatchObject({
    code: 'host_not_allowed',
    message: expect.stringContaining('egress proxy'),
  });
  expect((await deliverWith({ ...settings, HOOKLINE_EGRESS_NO_PROXY: '127.0.0.0/8' }, forbidden)).status).toBe(
    'delivered',
  );
});

test('a wrong password costs no attempt, and the event arrives once it is mended', async () => {
  const wrong = await system.run('worker', { HOOKLINE_EGRESS_PROXY_URL: proxyUrl('hunter2') });
  const { ended } = await publishTo(plain);
  await wrong.printed(/refused our credentials/);
  await wrong.stop();
  expect(wrong.output()).not.toContain('hunter2');
  const mended = await system.run('worker', { HOOKLINE_EGRESS_PROXY_URL: proxyUrl() });
  expect(await ended()).toMatchObject({ status: 'delivered', attempts: [{ number: 1 }] });
  await mended.stop();
});

test('an https proxy is told its own name', async () => {
  const names = [];
  const front = createServer(certificate, (socket) => {
    names.push(socket.servername);
    socket
      .on('error', () => {})
      .pipe(connect(port, '127.0.0.1').on('error', () => {}))
      .pipe(socket);
  });
  const url = `https://hookline:secret@localhost:${await listenOnLoopback(front)}`;
  expect((await deliverWith({ HOOKLINE_EGRESS_PROXY_URL: url }, secure)).status).toBe('delivered');
  expect(names).toEqual(['localhost']);
});

test('doctor passes the right password, and fails a wrong one by the name of the setting', async () => {
  expect(await Promise.all([proxyUrl(), proxyUrl('hunter2')].map(doctorWith))).toMatchObject([
    { status: 'ok' },
    { status: 'fail', detail: expect.stringMatching(/credentials.*HOOKLINE_EGRESS_PROXY_URL/) },
  ]);
});
