import { X509Certificate } from 'node:crypto';
import { connect, createServer as createTcpServer } from 'node:net';
import { createServer } from 'node:tls';
import { makeAuthority, onCurve, openssl } from '../support/authority.ts';
import { ok } from '../support/caller.ts';
import { listenOnLoopback, startReceiver } from '../support/receiver.ts';
import { system } from '../support/stage.ts';
import { startTokenServer } from '../support/token-server.ts';

const root = makeAuthority('root');
const middle = root.issue('middle');
const [server, alice, bob] = [root.issue('server'), root.issue('alice'), root.issue('bob')];
const chained = middle.issue('chained', { keyType: 'rsa:2048' });
const serverTls = { cert: server.cert, key: server.key, ca: root.cert, requestCert: true };
const refusal = ({ status, body }) => `${status} ${body?.error?.message}`;

/** The receiver notes whose certificate each request came with. */
async function setUp({ tls = {}, headers = {} } = {}) {
  const [seen, sockets] = [[], new Set()];
  const receiver = await startReceiver(
    (_received, response) => {
      seen.push(response.socket.getPeerCertificate().subject?.CN ?? 'nobody');
      sockets.add(response.socket);
      response.writeHead(200, headers).end();
    },
    { tls: { ...serverTls, ...tls } },
  );
  // Connections are counted, so the server must not close one that is idle for a few seconds.
  receiver.server.keepAliveTimeout = 0;
  const workspace = await system.workspace();
  const add = (own, more = {}) => workspace.addEndpoint(receiver, { tls: own, ...more });
  /** Gives the error of a test delivery. */
  async function send(endpoint) {
    const { id } = await ok(workspace.post(`${endpoint.path}/test`, {}));
    return (await workspace.ended(endpoint)).find((delivery) => delivery.id === id).last_error;
  }
  return { receiver, workspace, seen, sockets, add, send };
}

test.each([
  ['connection', {}, 3],
  ['session', { connection: 'close' }, 6],
])('no %s passes from one identity to another', async (_name, headers, connections) => {
  const { add, send, seen, sockets } = await setUp({ tls: { rejectUnauthorized: false }, headers });
  const ca = root.cert;
  const endpoints = [await add({ ...alice.fields, ca }), await add({ ...bob.fields, ca }), await add({ ca })];
  for (const endpoint of [...endpoints, ...endpoints]) expect(await send(endpoint)).toBeNull();
  expect(seen).toEqual(['alice', 'bob', 'nobody', 'alice', 'bob', 'nobody']);
  expect(sockets.size).toBe(connections);
  for (const tls of [null, alice.fields, { ca: makeAuthority('other').cert }])
    expect(await send(await add(tls))).toMatchObject({ code: 'tls' });
});

test.each(['TLSv1.2', 'TLSv1.3'])(
  '%s: a PATCH merges by field, and applies to the next attempt',
  async (maxVersion) => {
    const { add, send, seen, workspace } = await setUp({ tls: { maxVersion } });
    const endpoint = await add({ ca: root.cert });
    const patch = async (fields) => (await ok(workspace.patch(endpoint.path, fields))).tls;
    const expiry = ({ cert }) => new Date(new X509Certificate(cert).validTo).toISOString();
    const authorities = [{ subject: 'O=Test, CN=root', expires_at: expiry(root) }];
    const onlyCa = { subject: null, expires_at: null, authorities };
    expect(await send(endpoint)).toMatchObject({ code: 'tls' });
    expect(await patch({ tls: alice.fields })).toEqual({
      subject: 'O=Test, CN=alice',
      expires_at: expiry(alice),
      authorities,
    });
    await send(endpoint);
    await patch({ tls: bob.fields });
    await patch({ tls: { client_cert: bob.cert } });
    await send(endpoint);
    expect(seen).toEqual(['alice', 'bob']);
    expect(await patch({ tls: { client_cert: null } })).toEqual(onlyCa);
    await patch({ tls: bob.fields });
    expect(await patch({ url: (await startReceiver()).url })).toEqual(onlyCa);
    expect(await system.sql('SELECT client_key FROM endpoints WHERE id = $1', [endpoint.id])).toEqual([
      { client_key: null },
    ]);
    expect(await patch({ tls: null })).toBeNull();
  },
);

test('an intermediate will do as ca, and the name is still verified', async () => {
  const own = middle.issue('server');
  const { add, send } = await setUp({ tls: { cert: own.cert, key: own.key } });
  expect(await send(await add({ ...alice.fields, ca: middle.cert }))).toBeNull();
  const { receiver } = await setUp();
  const url = receiver.url.replace('127.0.0.1', 'localhost');
  expect((await send(await add({ ...alice.fields, ca: root.cert }, { url }))).message).toMatch(/ALTNAME_INVALID/);
});

test('the token server gets the certificate too, and a new one brings a new token', async () => {
  const tokens = await startTokenServer(undefined, serverTls);
  const { add, send, workspace } = await setUp();
  const endpoint = await add({ ...alice.fields, ca: root.cert }, { oauth2: tokens.oauth2 });
  expect(await send(endpoint)).toBeNull();
  await ok(workspace.patch(endpoint.path, { tls: bob.fields }));
  expect([await send(endpoint), tokens.requests.length]).toEqual([null, 2]);
});

test.each([
  ['CRLF and a byte order mark', (pem) => `\uFEFF${pem.replaceAll('\n', '\r\n')}`],
  ['a written-out \\n', (pem) => pem.replaceAll('\n', '\\n')],
  ['spaces for line ends', (pem) => pem.replaceAll('\n', ' ')],
  ['no line ends', (pem) => pem.replaceAll('\n', '')],
  ['indentation and notes', (pem) => `Bag Attributes\n${pem.replace(/^/gm, '    ')}`],
  [
    'one file for both, with the chain reversed',
    (pem) => (pem === root.cert ? pem : middle.cert + chained.key + chained.cert),
  ],
  ['a PKCS #1 key', (pem) => (pem === chained.key ? openssl('rsa -traditional', pem) : pem)],
])('PEM works with %s', async (_name, paste) => {
  const { add, send, seen } = await setUp();
  const endpoint = await add({
    client_cert: paste(chained.cert + middle.cert),
    client_key: paste(chained.key),
    ca: paste(root.cert),
  });
  expect([await send(endpoint), seen]).toEqual([null, ['chained']]);
  const [{ tls }] = await system.sql('SELECT tls FROM endpoints WHERE id = $1', [endpoint.id]);
  expect(tls).not.toContain('PRIVATE');
});

const trusted = ({ cert }, uses) => openssl(`x509 -trustout ${uses}`, cert);

test.each(['-addtrust serverAuth', '-addreject emailProtection', '-setalias ours'])(
  'a TRUSTED CERTIFICATE made with %s is used beside a plain one',
  async (uses) => {
    const { add, send } = await setUp();
    const endpoint = await add({ ...alice.fields, ca: bob.cert + trusted(root, uses) });
    expect([await send(endpoint), endpoint.tls.authorities.length]).toEqual([null, 2]);
  },
);

test('a chain that has the root first is sent in issuer order', async () => {
  const sent = [];
  const { add, send, receiver } = await setUp({ tls: { maxVersion: 'TLSv1.2' } });
  // In TLS 1.2 the certificates cross the wire in clear.
  const port = await listenOnLoopback(
    createTcpServer((socket) => {
      socket.on('data', (chunk) => sent.push(chunk)).on('error', () => {});
      socket.pipe(connect(receiver.port, '127.0.0.1').on('error', () => {})).pipe(socket);
    }),
  );
  const tls = { client_cert: root.cert + chained.cert + middle.cert, client_key: chained.key, ca: root.cert };
  expect(await send(await add(tls, { url: `https://127.0.0.1:${port}` }))).toBeNull();
  const places = [chained, middle, root].map(({ cert }) => Buffer.concat(sent).indexOf(new X509Certificate(cert).raw));
  expect(places[0]).toBeGreaterThan(0);
  expect(places).toEqual(places.toSorted((a, b) => a - b));
});

describe.each(['TLSv1.2', 'TLSv1.3'])('%s: the error is about the client certificate', (maxVersion) => {
  test.each([
    ['has none', {}, /asked for a client certificate.* has none/],
    ['has one that is refused', makeAuthority('stranger').fields, /after it got the client certificate/],
  ])('if the endpoint %s', async (_name, fields, message) => {
    const { add, send } = await setUp({ tls: { maxVersion } });
    const endpoint = await add({ ...fields, ca: root.cert });
    const error = { code: 'tls', message: expect.stringMatching(message) };
    // The second may resume the session of the first.
    expect([await send(endpoint), await send(endpoint)]).toEqual([error, error]);
  });
});

test('a server that asks for the certificate after the handshake is told to ask during it', async () => {
  // A server that finds no post-handshake authentication among the client's extensions can only hang up.
  const hangsUp = createServer({ cert: server.cert, key: server.key }, (socket) =>
    socket.once('data', () => socket.end()),
  );
  const url = `https://127.0.0.1:${await listenOnLoopback(hangsUp)}`;
  const { add, send } = await setUp();
  expect(await send(await add({ ...alice.fields, ca: root.cert }, { url }))).toEqual({
    code: 'tls',
    message: expect.stringMatching(/client certificate.* during the TLS handshake/),
  });
  expect(await send(await add({ ca: root.cert }, { url }))).toMatchObject({ code: 'connection' });
});

const PSS = 'rsa-pss -pkeyopt rsa_keygen_bits:2048';
const restricted = (hash, salt) =>
  `${PSS} -pkeyopt rsa_pss_keygen_md:${hash} -pkeyopt rsa_pss_keygen_mgf1_md:${hash} -pkeyopt rsa_pss_keygen_saltlen:${salt}`;

test.each([onCurve('P-384'), onCurve('P-521'), 'ed25519', PSS, restricted('sha384', 48)])(
  'a key made with %s gets through the handshake',
  async (keyType) => {
    const { add, send, seen } = await setUp();
    const endpoint = await add({ ...root.issue('carol', { keyType }).fields, ca: root.cert });
    expect([await send(endpoint), seen]).toEqual([null, ['carol']]);
  },
);

const damaged = (pem) => pem.replace(/\n.{64}\n/, '\n');
const locked = (options) => openssl(`pkey -aes256 -passout pass:secret${options}`, alice.key);

test.each(
  [
    [{ client_key: bob.key }, /client_key: does not fit/],
    [{ client_key: chained.key }, /client_key: does not fit/],
    [{ client_key: locked('') }, /client_key: has a passphrase; remove it with: openssl/],
    [{ client_key: locked(' -traditional') }, /client_key: has a passphrase/],
    [{ client_key: undefined }, /client_key: required/],
    [{ client_cert: undefined }, /client_cert: required/],
    [
      { client_cert: alice.key, client_key: alice.cert },
      /client_cert: expected a CERTIFICATE, and found a PRIVATE KEY/,
    ],
    [{ client_key: damaged(alice.key) }, /client_key: the key is damaged/],
    [{ client_cert: alice.cert + damaged(root.cert) }, /client_cert: certificate 2 is damaged/],
    [{ ca: root.cert.slice(0, 200) }, /ca: .*paste the whole file/],
    [{ ca: bob.cert + trusted(root, '-addreject serverAuth') }, /ca: certificate 2 is marked as not trusted/],
    [{ ca: trusted(root, '-addtrust emailProtection') }, /ca: certificate 1 is marked as not trusted/],
    [{ ca: bob.cert + openssl('crl2pkcs7 -nocrl -certfile', undefined, [root.path]) }, /ca: has a PKCS7 block/],
    [{ ca: './ca.pem' }, /ca: .*content, not its name/],
    [{ ca: root.cert.repeat(17) }, /ca: expected at most 16/],
    [root.issue('weak', { keyType: 'rsa:1024' }).fields, /client_key: .*2048 to 4096 bits/],
    [root.issue('rare', { keyType: onCurve('secp256k1') }).fields, /client_key: secp256k1 keys .* RSA or P-256/],
    [root.issue('rare', { keyType: 'ed448' }).fields, /client_key: ed448 keys .* RSA or P-256/],
    [
      { ...alice.fields, client_key: openssl('ecparam -genkey -name SM2') },
      /client_key: (such|SM2|sm2) keys .* RSA or P-256/,
    ],
    [root.issue('rare', { keyType: restricted('sha256', 64) }).fields, /client_key: .*a salt that TLS does not use/],
    [root.issue('rare', { keyType: restricted('sha224', 28) }).fields, /client_key: .*restricted to a hash/],
    [
      root.issue('rare', { keyType: `${onCurve('P-256')} -pkeyopt ec_param_enc:explicit` }).fields,
      /client_cert: .*-param_enc named_curve/,
    ],
    [{ verify: false }, /verify: unknown field/],
  ].map(([fields, message]) => [message, fields]),
)('%s is the answer to a wrong certificate', async (message, fields) => {
  const { workspace, receiver } = await setUp();
  const tls = { ...alice.fields, ...fields };
  const answer = await workspace.post('/webhook-endpoints', { url: receiver.url, events: ['*'], tls });
  expect(refusal(answer)).toMatch(new RegExp(`^422 tls.${message.source}`));
});

test('an expired certificate is refused', async () => {
  const { add } = await setUp();
  const { cert, fields } = root.issue('brief', { days: 30_000 });
  system.clock.set(new X509Certificate(cert).validTo, 1);
  await expect(add(fields)).rejects.toThrow(/tls.client_cert: expired at/);
});
