import { makeAuthority, onCurve } from '../support/authority.ts';
import { ok } from '../support/caller.ts';
import { startReceiver } from '../support/receiver.ts';
import { system } from '../support/stage.ts';

const root = makeAuthority('root');
const rareCurve = { keyType: onCurve('brainpoolP256r1') };

/** Gives the error of a test delivery to a server with this certificate. */
async function sendTo({ cert, key }, { ca = root.cert, ...options } = {}) {
  const receiver = await startReceiver(200, { tls: { cert, key, ...options } });
  const workspace = await system.workspace();
  const endpoint = await workspace.addEndpoint(receiver, { tls: { ca } });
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
    const options = { maxVersion, ecdhCurve: 'X25519:P-256:brainpoolP256r1' };
    expect(await sendTo(root.issue('server', rareCurve), options)).toMatchObject({ code: 'tls' });
  });
});
