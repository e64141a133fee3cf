import { createServer } from 'node:net';
import { freePort } from '../../apps/cli/src/servers/free-port.ts';
import { makeAuthority } from '../support/authority.ts';
import { listenOnLoopback, startReceiver } from '../support/receiver.ts';
import { startSystem } from '../support/system.ts';
import { startTokenServer } from '../support/token-server.ts';
import { startTinyproxy } from './proxy-programs.ts';

const root = makeAuthority('root');
const [server, alice, bob] = [root.issue('server'), root.issue('alice'), root.issue('bob')];
const tls = { cert: server.cert, key: server.key, ca: root.cert, requestCert: true };
const nameOf = (response) => response.socket.getPeerCertificate().subject.CN;
const portOf = ({ url }) => Number(new URL(url).port);

const tokens = await startTokenServer((response) => ({ access_token: `token-of-${nameOf(response)}` }), tls);
const forbiddenTokens = await startTokenServer();
const receiver = await startReceiver(
  (received, response) => (received.headers.authorization.endsWith(nameOf(response)) ? 200 : 403),
  { tls },
);
const port = await freePort();
const proxy = await startTinyproxy(port, [receiver.port, portOf(tokens)]);
const system = await startSystem({}, ['api', 'janitor']);
const startWorker = (url = `http://hookline:secret@127.0.0.1:${port}`) =>
  system.run('worker', { HOOKLINE_EGRESS_PROXY_URL: url });

/** Publishes one event to a new endpoint. Gives a function that waits for its delivery to end. */
async function publishAs(client, { oauth2 } = tokens, policy = {}) {
  const workspace = await system.workspace({ policy: { retry_schedule: [], ...policy } });
  const endpoint = await workspace.addEndpoint(receiver, { oauth2, tls: { ...client.fields, ca: root.cert } });
  await workspace.publish();
  return async () => (await workspace.ended(endpoint, 1))[0];
}

test("the token request and the delivery both go through the proxy, with the endpoint's own certificate", async () => {
  const worker = await startWorker();
  for (const client of [alice, bob]) expect(await (await publishAs(client))()).toMatchObject({ status: 'delivered' });
  expect(receiver.requests.map(({ headers }) => [headers.authorization, headers['proxy-authorization']])).toEqual([
    ['Bearer token-of-alice', undefined],
    ['Bearer token-of-bob', undefined],
  ]);
  for (const each of [portOf(tokens), receiver.port]) await proxy.printed(new RegExp(`CONNECT 127.0.0.1:${each}`));

  expect((await (await publishAs(alice, forbiddenTokens))()).last_error).toEqual({
    code: 'oauth2',
    message: expect.stringContaining('The egress proxy does not allow'),
  });
  expect(forbiddenTokens.requests).toEqual([]);
  await worker.stop();
});

test.each([
  ['refuses our password', async () => `http://hookline:wrong@127.0.0.1:${port}`],
  ['hangs', async () => `https://127.0.0.1:${await listenOnLoopback(createServer((socket) => socket.resume()))}`],
])('a proxy that %s when a token is needed costs no attempt', async (_name, proxyUrl) => {
  const broken = await startWorker(await proxyUrl());
  const ended = await publishAs(alice, tokens, { timeout_seconds: 1 });
  await broken.printed(/The egress proxy cannot be used/);
  await broken.stop();
  const mended = await startWorker();
  expect(await ended()).toMatchObject({ status: 'delivered', attempts: [{ number: 1 }] });
  await mended.stop();
});
