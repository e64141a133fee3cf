import { makeAuthority, onCurve } from '../support/authority.ts';
import { ok } from '../support/caller.ts';
import { startReceiver } from '../support/receiver.ts';
import { system } from '../support/stage.ts';
import { startSystem } from '../support/system.ts';

const root = makeAuthority('root');
const operators = makeAuthority('operator');
const rareCurve = { keyType: onCurve('brainpoolP256r1') };
// A machine's own OpenSSL settings may rule that curve out, on either side, and so hide a fault.
const unconfigured = await startSystem({ OPENSSL_CONF: '/dev/null', NODE_EXTRA_CA_CERTS: operators.path });

/** Gives the error of a test delivery to a server with this certificate. */
async function sendTo({ cert, key }, { ca = root.cert, sender = system, ...options } = {}) {
  const receiver = await startReceiver(200, { tls: { cert, key, ...options } });
  const workspace = await sender.workspace();
  const endpoint = await workspace.addEndpoint(receiver, { tls: ca ? { ca } : null });
  await ok(workspace.post(`${endpoint.path}/test`, {}));
  const [delivery] = await workspace.ended(endpoint);
  return delivery.last_error;
}

test('an authority on a rare curve works', async () => {
  const rare = makeAuthority('rare', rareCurve);
  expect(await sendTo(rare.issue('server'), { ca: rare.cert })).toBeNull();
});

test('a needless certificate on a rare curve, sent after a valid one, does no harm', async () => {
  const { cert, key } = root.issue('server');
  const namesake = makeAuthority('root', { ...rareCurve, extension: 'subjectKeyIdentifier=none' });
  expect(await sendTo({ cert: cert + namesake.cert, key })).toBeNull();
});

describe.each(['TLSv1.2', 'TLSv1.3'])('%s', (maxVersion) => {
  test.each(['rsa:2048', onCurve('P-384'), onCurve('P-521'), 'ed25519'])(
    'a server may have a key made with %s',
    async (keyType) => {
      expect(await sendTo(root.issue('server', { keyType }), { maxVersion })).toBeNull();
    },
  );

  test('a server with a key on a rare curve fails its own attempt', async () => {
    const sender = unconfigured;
    const sigalgs = /^3\.[01]\./.test(process.versions.openssl)
      ? undefined
      : 'ecdsa_brainpoolP256r1_sha256:ECDSA+SHA256';
    const options = { sender, maxVersion, sigalgs, ecdhCurve: 'X25519:P-256:brainpoolP256r1' };
    expect(await sendTo(root.issue('server', rareCurve), options)).toMatchObject({ code: 'tls' });
    const ofOperator = { ...options, ca: null };
    expect(await sendTo(operators.issue('server', rareCurve), ofOperator)).toMatchObject({ code: 'tls' });
    expect(await sendTo(operators.issue('server'), { sender, maxVersion, ca: null })).toBeNull();
  });
});
