import { readdirSync, readFileSync } from 'node:fs';
import { verify } from '@hookline/signing';
import { verify as verifyAsGitHub } from '@octokit/webhooks-methods';
import { Paddle } from '@paddle/paddle-node-sdk';
import { shopifyApi } from '@shopify/shopify-api';
import '@shopify/shopify-api/adapters/web-api';
import slack from '@slack/bolt';
import { ok } from '../support/caller.ts';
import { startReceiver } from '../support/receiver.ts';
import { startSystem } from '../support/system.ts';

const system = await startSystem({}, ['api', 'worker']);

/** Each vendor's own check. None of them opens a connection. */
const VERIFIERS = {
  github: (secret, { body, headers }) => verifyAsGitHub(secret, body, headers['x-hub-signature-256']),
  paddle: (secret, { body, headers }) =>
    new Paddle('unused').webhooks.isSignatureValid(body, secret, headers['paddle-signature']),
  async shopify(secret, { body, headers }) {
    const settings = { apiKey: 'unused', hostName: 'localhost', apiVersion: '2026-07', isEmbeddedApp: false };
    const { webhooks } = shopifyApi({ ...settings, apiSecretKey: secret, logger: { level: 0 } });
    const rawRequest = new Request('http://localhost/', { method: 'POST', headers });
    return (await webhooks.validate({ rawBody: body, rawRequest })).valid;
  },
  slack: async (signingSecret, { body, headers }) => slack.isValidSlackRequest({ signingSecret, body, headers }),
};

test.each(readdirSync('examples/formats'))("%s passes its vendor's verifier, and ours", async (file) => {
  const name = file.replace('.json', '');
  const format = await ok(system.admin.put(`/formats/${name}`, readFileSync(`examples/formats/${file}`)));
  const [receiver, workspace] = [await startReceiver(), await system.workspace({ policy: { format: name } })];
  const { secret } = await workspace.addEndpoint(receiver);
  const data = '{"name": "Zoë 👩‍🎨", "total": 1.10}';
  await ok(workspace.post('/events', `{"type":"orders/paid","data":${data}}`));
  const [request] = await receiver.received();

  expect(await VERIFIERS[name](secret, request)).toBe(true);
  expect(await VERIFIERS[name]('another secret', request)).toBe(false);
  expect(await VERIFIERS[name](secret, { ...request, body: `${request.body} ` })).toBe(false);
  expect(request.body).toContain(data);
  expect(verify(request.raw, request.headers, { secret, format }).format).toBe(name);
});

test('saving a format again with room for one signature ends the overlaps of its endpoints, and no others', async () => {
  const paddle = { ...JSON.parse(readFileSync('examples/formats/paddle.json', 'utf8')), name: 'saved-again' };
  const save = (more) => ok(system.admin.put('/formats/saved-again', { ...paddle, ...more }));
  await save({ signature_separator: ';h1=' });
  const [receiver, workspace] = [
    await startReceiver(),
    await system.workspace({ policy: { formats: ['saved-again'] } }),
  ];
  const endpoints = [
    await workspace.addEndpoint(receiver, { format: 'saved-again' }),
    await workspace.addEndpoint(receiver),
  ];
  for (const { path } of endpoints) await ok(workspace.post(`${path}/rotate-secret`, {}));
  const overlaps = async () =>
    (await ok(workspace.get('/webhook-endpoints'))).data.map((each) => each.previous_secret_expires_at !== null);
  await save({ signature_separator: ';h2=' });
  expect(await overlaps()).toEqual([true, true]);
  await save();
  expect(await overlaps()).toEqual([false, true]);
});

test.each(Object.keys(VERIFIERS))('%s has room for one signature, so a rotation has no overlap', async (name) => {
  await ok(system.admin.put(`/formats/${name}`, readFileSync(`examples/formats/${name}.json`)));
  const [receiver, workspace] = [await startReceiver(), await system.workspace({ policy: { formats: [name] } })];
  const { path } = await workspace.addEndpoint(receiver);
  await ok(workspace.post(`${path}/rotate-secret`, {}));
  expect((await ok(workspace.patch(path, { format: name }))).previous_secret_expires_at).toBeNull();
  const refused = await workspace.post(`${path}/rotate-secret`, { overlap_seconds: 60 });
  expect([refused.status, refused.body.error.field]).toEqual([422, 'overlap_seconds']);

  const { secret, previous_secret_expires_at } = await ok(workspace.post(`${path}/rotate-secret`, {}));
  expect(Date.parse(previous_secret_expires_at)).toBeLessThanOrEqual(Date.now());
  await workspace.publish('orders/paid');
  expect(await VERIFIERS[name](secret, (await receiver.received())[0])).toBe(true);
});
