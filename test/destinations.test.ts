// What the API takes and shows of a destination. Deliveries to real servers are in test/brokers.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ok } from './support/caller.ts';
import { startClockedSystem } from './support/clocked-system.ts';
import { runHookline } from './support/process.ts';
import { temporaryFolder } from './support/servers.ts';

const system = await startClockedSystem({ AWS_EC2_METADATA_DISABLED: 'true' });
const policy = { destinations: ['sqs', 's3', 'eventbridge', 'rabbitmq', 'kafka'] };
// Nothing is published here, so no URL is ever connected to.
const workspace = await system.workspace({ policy });
const KEY = { access_key_id: 'AKIAOFTHECUSTOMER000', secret_access_key: 'the-secret-of-the-customer' };
const ROLE = 'arn:aws:iam::123456789012:role/webhooks';
const [QUEUE, RABBIT, KAFKA] = ['http://127.0.0.1:1/1/q', 'amqp://u:p@127.0.0.1:1', 'kafka://127.0.0.1:1'];
const sqs = { type: 'sqs', region: 'eu-west-1', ...KEY };
const kafka = { type: 'kafka', topic: 't' };
const create = (url, destination, more = {}, caller = workspace) =>
  caller.post('/webhook-endpoints', { url, events: ['*'], destination, ...more });

test('no type is allowed by default, and each workspace has an external id that nobody can choose', async () => {
  const other = await system.workspace();
  expect((await create(KAFKA, kafka, {}, other)).status).toBe(403);
  const ids = await Promise.all(
    [workspace, other].map(async (each) => (await ok(each.get('/me'))).workspace.aws_external_id),
  );
  expect(new Set(ids).size).toBe(2);
  expect((await system.admin.patch(`/workspaces/${other.id}`, { aws_external_id: ids[0] })).status).toBe(422);
  expect((await create(QUEUE, { ...sqs, aws_external_id: ids[1] })).status).toBe(422);
  expect((await ok(other.get('/destination-types'))).data.map(({ type }) => type)).toEqual(policy.destinations);
});

test.each([
  [RABBIT, undefined, 'url', /a destination of the type rabbitmq/],
  [RABBIT, kafka, 'url', /such as kafkas:/],
  [`${KAFKA}/topic`, kafka, 'url', /such as kafkas:/],
  [`${RABBIT}/v?heartbeat=5`, { type: 'rabbitmq' }, 'url', /remove that part/],
  ['kafka://127.0.0.1:1,127.0.0.1:2', kafka, 'url', /one broker/],
  ['amqps://user:pass#word@127.0.0.1', { type: 'rabbitmq' }, 'url', /percent-encode/],
  ['amqps://u:p@127.0.0.2', { type: 'rabbitmq' }, 'url', /not a public address/],
  ['kafkas://0x7f.2:9093', kafka, 'url', /not a public address/],
  ['kafka://93.184.215.14', kafka, 'url', /use kafkas/],
  ['s3://bucket/prefix', { ...sqs, type: 's3' }, 'url', /bucket's https URL/],
  ['http://127.0.0.1:1/', { ...sqs, type: 's3' }, 'url', /such as https:/],
  ['http://u:p@127.0.0.1:1/1/q', sqs, 'url', /no user and password/],
  [KAFKA, { type: 'kafka' }, 'destination.topic', /required/],
  [KAFKA, { ...kafka, region: 'eu-west-1' }, 'destination.region', /no such field/],
  [QUEUE, { ...sqs, region: undefined }, 'destination.region', /required/],
  [QUEUE, { ...sqs, secret_access_key: ' ' }, 'destination.secret_access_key', /or role_arn/],
  [QUEUE, { ...sqs, role_arn: ROLE }, 'destination.role_arn', /not both/],
  [QUEUE, { type: 'sqs', region: 'eu-west-1', role_arn: ROLE }, 'destination.role_arn', /AWS's own hosts/],
])('%s with %j is refused', async (url, destination, field, reason) => {
  const { status, body } = await create(url, destination);
  expect([status, body.error]).toMatchObject([422, { field, message: expect.stringMatching(reason) }]);
});

test('a PATCH merges by field, shows no key, and can make the endpoint a webhook again', async () => {
  const { path, destination } = await workspace.addEndpoint(QUEUE, { destination: { ...sqs, region: ' eu-west-1\n' } });
  const shown = { type: 'sqs', region: 'eu-west-1', role_arn: null, has_access_key: true };
  const patch = async (body) => (await ok(workspace.patch(path, body))).destination;
  expect(destination).toEqual(shown);
  expect(await patch({ description: 'x' })).toEqual(shown);
  expect(await patch({ url: `${QUEUE}2`, destination: { region: 'us-east-1' } })).toEqual({
    ...shown,
    region: 'us-east-1',
  });
  expect((await workspace.patch(path, { destination: { access_key_id: 'AKIAOTHER' } })).status).toBe(422);
  expect((await workspace.patch(path, { url: 'http://127.0.0.1:2/1/q', destination: { type: 'sqs' } })).status).toBe(
    422,
  );
  const oauth2 = { token_url: QUEUE, client_id: 'a', client_secret: 'b' };
  expect((await workspace.patch(path, { oauth2 })).body.error.field).toBe('oauth2');
  expect(await patch({ url: KAFKA, destination: { ...kafka, mechanism: 'SCRAM-SHA-512' } })).toEqual({
    ...kafka,
    mechanism: 'scram-sha-512',
  });
  expect((await workspace.patch(path, { destination: null })).status).toBe(422);
  expect(await patch({ url: QUEUE, destination: null })).toBeNull();
});

test("a broker's password stays with its scheme, host and port", async () => {
  const { path, url } = await workspace.addEndpoint(RABBIT, { destination: { type: 'rabbitmq' } });
  expect(url).toBe('amqp://127.0.0.1:1');
  expect((await ok(workspace.patch(path, { url: `${url}/other` }))).has_basic_auth).toBe(true);
  expect((await ok(workspace.patch(path, { url: 'amqp://127.0.0.1:2' }))).has_basic_auth).toBe(false);
});

test('`hookline import` adds destinations, and updates only what differs', async () => {
  const file = join(temporaryFolder(), 'endpoints.jsonl');
  const { id, get } = await system.workspace({ policy });
  async function run(topic) {
    const lines = [
      [QUEUE, sqs],
      [KAFKA, { ...kafka, topic }],
      ['kafka://127.0.0.1:2', kafka],
    ];
    writeFileSync(
      file,
      lines.map(([url, destination]) => JSON.stringify({ url, events: ['*'], destination })).join('\n'),
    );
    const env = { HOOKLINE_URL: system.url, HOOKLINE_ADMIN_KEY: system.env.HOOKLINE_ADMIN_KEY };
    return runHookline(['import', file, '--workspace', id, '--update'], { env });
  }
  expect((await run('first')).code).toBe(0);
  const { stdout, stderr } = await run('second');
  expect((stdout + stderr).match(/destination/g)).toHaveLength(1);
  const topics = (await ok(get('/webhook-endpoints'))).data.map(({ destination }) => destination.topic);
  expect(new Set(topics)).toEqual(new Set([undefined, 'second', 't']));
});

test("no type's code or library is among what the services load at their start", () => {
  const sources = Object.fromEntries(
    readdirSync('dist').flatMap((name) => (name.endsWith('.js') ? [[name, readFileSync(`dist/${name}`, 'utf8')]] : [])),
  );
  const isOfType = (name) =>
    /destinations\/(brokers\/|aws\/(?!hosts)|service|sqs|s3|eventbridge|rabbitmq|kafka)|"aws4"/.test(
      sources[name].replace(/import\(.*/g, ''),
    );
  const isTypesEntry = (name) => /^(sqs|s3|eventbridge|rabbitmq|kafka)-/.test(name) && isOfType(name);
  const loaded = new Set(Object.keys(sources).filter((name) => !name.startsWith('chunk-') && !isTypesEntry(name)));
  for (const name of loaded)
    for (const [, other] of sources[name].matchAll(/(?:from|import) "\.\/(.+?)"/g)) loaded.add(other);
  expect(Object.keys(sources).filter(isTypesEntry)).toHaveLength(5);
  expect([...loaded].filter(isOfType)).toEqual([]);
});

test("the guide describes the workspace's own types, and the trust policy only where a role can be used", async () => {
  async function guideWith(destinations) {
    const { get } = await system.workspace({ policy: { destinations, brand: 'Acme' } });
    return (await get('~/guide.md')).text;
  }
  const [none, brokers, queues] = await Promise.all([[], ['kafka'], ['sqs']].map(guideWith));
  expect(none).not.toMatch(/Queues and buckets/);
  expect(brokers).toMatch(/## Queues and buckets[^]*### Kafka[^]*`destination.topic`/);
  expect(brokers).not.toMatch(/SQS|sts:ExternalId/);
  expect(queues).toMatch(/### Amazon SQS[^]*sts:ExternalId/);
});
