import http from 'node:http';
import { brotliCompressSync, gzipSync } from 'node:zlib';
import { jest } from '@jest/globals';
import Provider from 'oidc-provider';
import { ok } from '../support/caller.ts';
import { hang, listenOnLoopback, startReceiver } from '../support/receiver.ts';
import { admin, clock, setUp } from '../support/stage.ts';
import { CLIENT_SECRET, startTokenServer } from '../support/token-server.ts';
import { until } from '../support/until.ts';

const refusal = ({ status, body }) => `${status} ${body?.error?.message}`;
const bearers = (receiver) => receiver.requests.map(({ headers }) => headers.authorization?.replace('Bearer ', ''));

const encoded = (response, encoding, bytes) => response.writeHead(200, { 'content-encoding': encoding }).end(bytes);

async function withOAuth2(oauth2, answer = 200, policy = {}) {
  const stage = await setUp(policy, answer);
  const patch = (fields) => stage.workspace.patch(stage.endpoint.path, fields);
  await ok(patch({ oauth2 }));
  return { ...stage, patch };
}

describe('with a real authorisation server', () => {
  const secret = 'a secret: with+signs/%41&=~';
  const issued = [];
  let provider, tokenUrl;
  const check = async ({ headers }) =>
    (await provider.ClientCredentials.find(headers.authorization.slice(7)))?.scope === 'hooks' ? 200 : 401;
  const settings = (client_auth) => ({
    token_url: tokenUrl,
    client_id: `app:${client_auth}`,
    client_secret: secret,
    scope: 'hooks',
    client_auth,
  });

  beforeAll(async () => {
    const server = http.createServer();
    const issuer = `http://127.0.0.1:${await listenOnLoopback(server)}`;
    const clients = Object.entries({ basic: 'client_secret_basic', body: 'client_secret_post' }).map(
      ([name, method]) => ({
        client_id: `app:${name}`,
        client_secret: secret,
        token_endpoint_auth_method: method,
        grant_types: ['client_credentials'],
        response_types: [],
      }),
    );
    const features = { clientCredentials: { enabled: true }, devInteractions: { enabled: false } };
    // It warns that its defaults are not for production.
    const warnings = jest.spyOn(console, 'warn').mockImplementation(() => {});
    provider = new Provider(issuer, { clients, features, scopes: ['hooks'], ttl: { ClientCredentials: 600 } });
    warnings.mockRestore();
    provider.on('client_credentials.saved', (token) => issued.push(token));
    server.on('request', provider.callback());
    tokenUrl = `${issuer}/token`;
  });

  test.each(['basic', 'body'])(
    '%s: one token serves many deliveries, and a revoked one is replaced once',
    async (way) => {
      issued.length = 0;
      const { send } = await withOAuth2(settings(way), check);
      await send(20);
      expect(issued).toHaveLength(1);
      await issued[0].destroy();
      const log = await send(20);
      expect(log.map(({ status, attempt_count }) => [status, attempt_count])).toEqual(Array(40).fill(['delivered', 1]));
      expect(issued).toHaveLength(2);
    },
  );

  test('a wrong secret fails the attempt, and says what to check', async () => {
    const { send, receiver } = await withOAuth2({ ...settings('basic'), client_secret: 'wrong' });
    const [{ last_error, response_status }] = await send();
    expect(last_error).toEqual({
      code: 'oauth2',
      message: expect.stringMatching(/401. Check the client ID, the client secret/),
    });
    expect([response_status, receiver.requests]).toEqual([null, []]);
  });
});

test('a token is kept until shortly before it expires, or until what it depends on changes', async () => {
  const tokens = await startTokenServer(() => ({ expires_in: '300' }));
  const { send, patch, receiver } = await withOAuth2(tokens.oauth2);
  for (const step of [
    () => {},
    () => clock.advance(269),
    () => ok(patch({ description: 'Other' })),
    () => clock.advance(1),
    () => ok(patch({ url: `${receiver.url}/2` })),
    () => ok(patch({ oauth2: { audience: 'https://api' } })),
    () => ok(patch({ oauth2: null })),
  ]) {
    await Promise.resolve(step());
    await send();
  }
  expect(bearers(receiver)).toEqual(['token-1', 'token-1', 'token-1', 'token-2', 'token-3', 'token-4', undefined]);
  expect(tokens.requests[3].form).toEqual({ grant_type: 'client_credentials', audience: 'https://api' });
});

test.each([
  [403, ['token-1', 'token-2', 'token-2']],
  [401, ['token-1', 'token-2', 'token-3', 'token-3']],
])('a token without an end that got %d is not used for the next attempt', async (status, used) => {
  const tokens = await startTokenServer();
  const { send, receiver } = await withOAuth2(tokens.oauth2, status);
  await send();
  receiver.answer = 200;
  await send();
  await send();
  expect(bearers(receiver)).toEqual(used);
});

test('a token server gets the resource, and with basic_raw the id and the secret as they are', async () => {
  const tokens = await startTokenServer();
  const own = { client_id: 'a+b', client_secret: 'c+d/é=', client_auth: 'basic_raw', resource: 'api://orders' };
  const { send, read, patch } = await withOAuth2({ ...tokens.oauth2, ...own });
  expect(await send()).toMatchObject([{ status: 'delivered' }]);
  expect(tokens.requests).toMatchObject([
    {
      headers: { authorization: `Basic ${Buffer.from('a+b:c+d/é=').toString('base64')}` },
      form: { resource: 'api://orders' },
    },
  ]);
  expect((await read()).oauth2).toMatchObject({ resource: 'api://orders', client_auth: 'basic_raw' });
  expect(refusal(await patch({ oauth2: { client_id: 'a:b' } }))).toMatch(/^422 oauth2.client_auth: .*colon/);
});

test.each([
  ['gzip', (response) => void encoded(response, 'gzip', gzipSync('{"access_token":"a+b/c="}'))],
  ['Brotli', (response) => void encoded(response, 'br', brotliCompressSync('{"access_token":"a+b/c="}'))],
  ['a form', (response) => void response.end('token_type=bearer&access_token=a%2Bb%2Fc%3D\n')],
  ['a form that is not encoded', (response) => void response.end('access_token=a+b/c=&expires_in=60')],
])('a token may come in %s', async (_name, answer) => {
  const { send, receiver } = await withOAuth2((await startTokenServer(answer)).oauth2);
  await send();
  expect(bearers(receiver)).toEqual(['a+b/c=']);
});

test('endpoints with the same settings share no token', async () => {
  const tokens = await startTokenServer();
  const { workspace, receiver } = await withOAuth2(tokens.oauth2);
  await workspace.addEndpoint(receiver, { oauth2: tokens.oauth2 });
  await workspace.publish();
  await receiver.received(2);
  expect(bearers(receiver).sort()).toEqual(['token-1', 'token-2']);
});

test('a second 401 ends the attempt, and a token that the receiver repeats is not stored', async () => {
  const tokens = await startTokenServer((_response, number) => ({ access_token: String(number).padEnd(1500, 'abc') }));
  const repeat = ({ headers }, response) => void response.writeHead(401).end(`${headers.authorization}, `.repeat(2));
  const { send, workspace, endpoint, receiver } = await withOAuth2(tokens.oauth2, repeat);
  const [{ id }] = await send();
  const { attempts } = await ok(workspace.get(`${endpoint.path}/deliveries/${id}`));
  expect(attempts).toMatchObject([{ response_status: 401, response_body: 'Bearer ********, Bearer ********' }]);
  expect(bearers(receiver).map((token) => token[0])).toEqual(['1', '2']);
});

test('nor is a token that the receiver repeats with escapes', async () => {
  const token = 'FIRSTHALF/of+SECONDHALF==';
  const tokens = await startTokenServer(() => ({ access_token: token }));
  const repeat = (_received, response) =>
    void response.writeHead(302, { location: `/?t=${encodeURIComponent(token)}` }).end(token.replace('/', '\\/'));
  const { send, workspace, endpoint } = await withOAuth2(tokens.oauth2, repeat);
  const [{ id }] = await send();
  const { text } = await workspace.get(`${endpoint.path}/deliveries/${id}`);
  expect(JSON.parse(text).attempts).toMatchObject([{ response_body: '********\\/of+********==' }]);
  expect(text).not.toContain('HALF');
});

test.each([
  [
    'a redirect',
    (response) => void response.writeHead(307, { location: '/other' }).end(),
    /Redirects are not followed/,
  ],
  ['a 410', (response) => void response.writeHead(410).end(`{"error": "${CLIENT_SECRET}"}`), /answered 410\.$/],
  ['a bare 401', (response) => void response.writeHead(401).end(), /401. Check the client ID/],
  ['a refusal with a 200', (response) => void response.end('{"error": "invalid_scope"}'), /200. Check scope/],
  ['half an answer', (response) => void response.write('{', () => response.socket.end()), /broke off/],
  ['a page', (response) => void response.end('<html>'), /not JSON/],
  ['null', (response) => void response.end('null'), /not JSON/],
  ['over 64 KiB', () => ({ padding: 'x'.repeat(65_536) }), /64 KiB/],
  [
    'a bomb',
    (response) => void encoded(response, 'gzip', gzipSync(`{"access_token":"a"${' '.repeat(1e6)}}`)),
    /64 KiB/,
  ],
  ['half a form', (response) => void response.write('access_token=ab', () => response.socket.end()), /broke off/],
  ['a refusal in a form', (response) => void response.end('error=invalid_target'), /Check resource/],
  ['a token of two lines', () => ({ access_token: 'a\r\nb' }), /usable access_token/],
  ['a closed connection', (response) => void response.destroy(), /broke/],
])('%s from the token server fails the attempt as oauth2', async (_name, answer, message) => {
  const tokens = await startTokenServer(answer);
  const { send, read, receiver } = await withOAuth2(tokens.oauth2, 200, { disable_on_410: true });
  expect((await send())[0].last_error).toEqual({ code: 'oauth2', message: expect.stringMatching(message) });
  expect([tokens.requests.length, receiver.requests.length, (await read()).status]).toEqual([1, 0, 'enabled']);
  tokens.answer = () => ({ padding: 'x'.repeat(60_000) });
  expect((await send()).filter(({ status }) => status === 'delivered')).toHaveLength(1);
});

test('a token server that hangs is asked once, and holds up no other endpoint', async () => {
  let release;
  const held = new Promise((resolve) => (release = resolve));
  const tokens = await startTokenServer((_response, number) => (number === 1 ? held : {}));
  const stuck = await withOAuth2(tokens.oauth2, 200, { timeout_seconds: 30 });
  await stuck.workspace.publishMany(30, () => ({ type: 'stuck' }));
  await until(() => tokens.requests.length === 1);
  const neighbour = await stuck.workspace.addEndpoint(await startReceiver(), { oauth2: tokens.oauth2 });
  await stuck.workspace.publish();
  expect(await stuck.workspace.ended(neighbour)).toMatchObject([{ status: 'delivered' }]);
  expect((await stuck.workspace.deliveries(stuck.endpoint)).map((each) => each.attempt_count)).toEqual(
    Array(31).fill(0),
  );
  expect(tokens.requests).toHaveLength(2);
  release({});
  await stuck.receiver.received(31);

  tokens.answer = hang;
  const { send } = await withOAuth2(tokens.oauth2, 200, { timeout_seconds: 1 });
  expect((await send())[0].last_error).toEqual({ code: 'oauth2', message: expect.stringMatching(/within 1 s/) });
});

test('the secret stays with its token server and its origin', async () => {
  const tokens = await startTokenServer();
  const { patch, read, receiver } = await withOAuth2(tokens.oauth2);
  const shown = {
    token_url: tokens.url,
    client_id: 'id',
    scope: null,
    audience: null,
    resource: null,
    client_auth: 'basic',
  };
  expect((await read()).oauth2).toEqual(shown);
  await ok(patch({ oauth2: shown }));
  expect(refusal(await patch({ oauth2: { token_url: `${tokens.url}2` } }))).toMatch(/^422 oauth2.client_secret: send/);
  const url = (await startReceiver()).url;
  expect(refusal(await patch({ url, oauth2: shown }))).toMatch(/^422 oauth2.client_secret: required/);
  expect((await ok(patch({ url }))).oauth2).toBeNull();
  expect((await ok(patch({ url: receiver.url }))).oauth2).toBeNull();
});

test('settings that cannot work are refused by name', async () => {
  const tokens = await startTokenServer();
  const { workspace, patch, receiver } = await withOAuth2(tokens.oauth2);
  const headers = { Authorization: 'HMAC {{signature}}' };
  await ok(admin.put('/formats/in-authorization', { body: '{{data}}', signed: '{{body}}', headers }));
  await ok(admin.patch(`/workspaces/${workspace.id}`, { policy: { formats: ['in-authorization'] } }));
  const withUrl = (token_url) => ({ oauth2: { ...tokens.oauth2, token_url } });
  for (const [fields, message] of [
    [{ headers: { authorization: 'x' } }, /^422 oauth2: .*headers.Authorization/],
    [{ url: receiver.url.replace('//', '//a:b@') }, /^422 oauth2: .*password/],
    [{ format: 'in-authorization' }, /^422 oauth2: .*format/],
    [withUrl('/token'), /^422 oauth2.token_url: expected a whole URL/],
    [withUrl(tokens.url.replace('//', '//a:b@')), /^422 oauth2.token_url: must not hold a user/],
    // Only 127.0.0.1 is allowed here. An address is judged without a connection.
    [withUrl(tokens.url.replace('127.0.0.1', '127.0.0.2')), /^422 oauth2.token_url: .* not a public address/],
  ])
    expect(refusal(await patch(fields))).toMatch(message);
});
