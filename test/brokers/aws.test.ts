import { randomBytes } from 'node:crypto';
import { AWS_ENV, python, startMinio, startMoto } from '../support/brokers.ts';
import { ok } from '../support/caller.ts';
import { runHookline } from '../support/process.ts';
import { startSystem } from '../support/system.ts';
import { until } from '../support/until.ts';
import { expectNoTrace, POLICY, sendOne, startHttpServer, verified } from './helpers.ts';

const [moto, minio] = await Promise.all([startMoto(), startMinio()]);
const ROLES = 'arn:aws:iam::123456789012:role';
const KEY = { access_key_id: 'AKIAOFTHECUSTOMER000', secret_access_key: 'the-aws-secret-of-the-customer' };
const MINIO_KEY = { access_key_id: AWS_ENV.AWS_ACCESS_KEY_ID, secret_access_key: AWS_ENV.AWS_SECRET_ACCESS_KEY };

/** Stands before moto, and applies the trust policies, which moto does not. */
const trusts = {};
const outages = new Set();
const front = await startHttpServer(async ({ headers, body }) => {
  const form = new URLSearchParams(body);
  if (form.get('Action') === 'AssumeRole' && outages.has(form.get('RoleArn'))) return [503, ''];
  if (form.get('Action') === 'AssumeRole' && !trusts[form.get('RoleArn')]?.(form.get('ExternalId')))
    return [
      403,
      '<ErrorResponse><Error><Code>AccessDenied</Code><Message>User: operator</Message></Error></ErrorResponse>',
    ];
  const { host: _host, connection: _connection, ...passed } = headers;
  const answer = await fetch(moto.url, { method: 'POST', headers: passed, body });
  return [answer.status, await answer.text()];
});

const system = await startSystem({ ...AWS_ENV, AWS_ENDPOINT_URL_STS: front.url, LOG_LEVEL: 'debug' });
const workspace = await system.workspace({ policy: POLICY });
const aws = (code, more = {}) =>
  python(
    `import boto3\nsqs, events = (boto3.client(name, endpoint_url=given['moto']) for name in ('sqs', 'events'))\ns3 = boto3.client('s3', endpoint_url=given['minio'])\n${code}`,
    { moto: moto.url, minio: minio.url, ...more },
  );
await aws(`
for name in ('plain', 'of-role', 'of-bus'): sqs.create_queue(QueueName=name)
sqs.create_queue(QueueName='small', Attributes={'MaximumMessageSize': '1024'})
sqs.create_queue(QueueName='lines.fifo', Attributes={'FifoQueue': 'true'})
s3.create_bucket(Bucket='events')
events.create_event_bus(Name='orders')
events.put_rule(Name='all', EventBusName='orders', EventPattern='{"source": ["hookline"]}')
events.put_targets(Rule='all', EventBusName='orders', Targets=[{'Id': '1', 'Arn': 'arn:aws:sqs:us-east-1:123456789012:of-bus'}])`);

const queueUrl = (name, server = moto) => `${server.url}/123456789012/${name}`;
const receive = (name) =>
  aws(
    `result = sqs.receive_message(QueueUrl=given['url'], MaxNumberOfMessages=10, AttributeNames=['All'], MessageAttributeNames=['All'])['Messages']`,
    { url: queueUrl(name) },
  );
const to = (type, fields = KEY) => ({ destination: { type, region: 'us-east-1', ...fields } });

test('SQS gets the body, and attributes whose signature holds', async () => {
  const { endpoint, delivery } = await sendOne(workspace, queueUrl('plain'), to('sqs'), { data: { name: 'Zoë 🙂' } });
  expect(delivery).toMatchObject({ status: 'delivered', response_status: 200 });
  const [{ Body, MessageAttributes }] = await receive('plain');
  const headers = Object.fromEntries(Object.entries(MessageAttributes).map(([name, each]) => [name, each.StringValue]));
  expect(verified(Body, headers, endpoint)).toMatchObject({ id: delivery.event_id, data: { name: 'Zoë 🙂' } });
});

test("on a FIFO queue the group comes from the ordering key, and the deduplication id is the delivery's", async () => {
  const endpoint = await workspace.addEndpoint(queueUrl('lines.fifo'), { ...to('sqs'), events: ['lined'] });
  for (const ordering_key of ['order-1', 'with a space', undefined])
    await workspace.publish('lined', {}, { ordering_key });
  const log = (await workspace.ended(endpoint, 3)).reverse();
  const got = (await receive('lines.fifo')).map(({ Attributes }) => Attributes);
  expect(log.map(({ id }) => got.find((each) => each.MessageDeduplicationId === id)?.MessageGroupId)).toEqual([
    'order-1',
    expect.stringMatching(/^[\da-f]{64}$/),
    'default',
  ]);
});

test("S3 stores the event under its day, also with a prefix that needs encoding, and the metadata's signature holds", async () => {
  const { endpoint, delivery, event } = await sendOne(
    workspace,
    `${minio.url}/events/in box/a+b (ü)/`,
    to('s3', MINIO_KEY),
  );
  expect(delivery).toMatchObject({ status: 'delivered', last_error: null });
  const { created_at } = await ok(workspace.get(`/events/${event.id}`));
  const key = `in box/a+b (ü)/${created_at.slice(0, 10).replaceAll('-', '/')}/${event.id}.json`;
  const [body, metadata, type] = await aws(
    `got = s3.get_object(Bucket='events', Key=given['key'])\nresult = [got['Body'].read().decode(), got['Metadata'], got['ContentType']]`,
    { key },
  );
  expect([verified(body, metadata, endpoint).id, type]).toEqual([event.id, 'application/json']);
});

test("EventBridge passes the event on to a rule's target", async () => {
  const { delivery, event } = await sendOne(workspace, moto.url, to('eventbridge', { ...KEY, event_bus: 'orders' }));
  expect(delivery).toMatchObject({ status: 'delivered', last_error: null });
  const [{ Body }] = await receive('of-bus');
  expect(JSON.parse(Body)).toMatchObject({ 'detail-type': event.type, detail: { id: event.id } });
});

const answering = async (status, body) => (await startHttpServer(() => [status, body])).url;
const entryRefused = JSON.stringify({ FailedEntryCount: 1, Entries: [{ ErrorCode: 'ThrottlingException' }] });
const denied = JSON.stringify({ __type: 'x#AccessDeniedException', message: `No ${KEY.access_key_id}.\nThe request` });

test.each([
  ['a wrong queue', queueUrl('none'), to('sqs'), /(QueueDoesNotExist|NonExistentQueue).*Check the queue's URL/],
  ['a wrong bucket', `${minio.url}/none`, to('s3', MINIO_KEY), /NoSuchBucket.*Check the bucket's name/],
  ['a wrong key', `${minio.url}/events`, to('s3'), /InvalidAccessKeyId.*Check access_key_id/],
  [
    'a wrong secret',
    `${minio.url}/events`,
    to('s3', { ...MINIO_KEY, secret_access_key: 'wrong' }),
    /Check secret_access_key/,
  ],
  ['a wrong region', `${minio.url}/events`, to('s3', { ...MINIO_KEY, region: 'eu-west-1' }), /us-east-1.*Check region/],
  ['a wrong bus', moto.url, to('eventbridge', { ...KEY, event_bus: 'none' }), /Check event_bus/],
  [
    'a missing right',
    `${await answering(400, denied)}/1/q`,
    to('sqs'),
    /No \*{8}\. Allow these credentials sqs:SendMessage/,
  ],
  ['a 200 whose entry is refused', await answering(200, entryRefused), to('eventbridge'), /ThrottlingException/],
  ['a 200 that is not from SQS', `${await answering(200, '{}')}/1/q`, to('sqs'), /but not as SQS does/],
  ['a 200 that is not from S3', `${await answering(200, '')}/b`, to('s3'), /but not as S3 does/],
  [
    'a 200 that is not from EventBridge',
    await answering(200, 'null'),
    to('eventbridge'),
    /but not as EventBridge does/,
  ],
  ['a 410, which disables no bucket,', `${await answering(410, '')}/b`, to('s3'), /HTTP 410/],
])('%s fails the attempt with the reason, and is tried again', async (_name, url, settings, reason) => {
  const { delivery } = await sendOne(workspace, url, settings);
  expect(delivery).toMatchObject({ status: 'pending', last_error: { code: 'destination' } });
  expect(delivery.last_error.message).toMatch(reason);
});

test('a message that is too large fails for good at once', async () => {
  const { delivery } = await sendOne(workspace, queueUrl('small'), to('sqs'), { data: { text: 'x'.repeat(2000) } });
  expect(delivery).toMatchObject({ status: 'failed', attempt_count: 1, last_error: { code: 'destination' } });
});

test("a role is used only if it needs the workspace's own external id, and the operator's key signs only for STS", async () => {
  const { aws_external_id: externalId } = (await ok(workspace.get('/me'))).workspace;
  trusts[`${ROLES}/own`] = (id) => id === externalId;
  trusts[`${ROLES}/open`] = () => true;
  trusts[`${ROLES}/any-id`] = (id) => id !== null;
  const send = async (from, role) =>
    (await sendOne(from, queueUrl('of-role', front), to('sqs', { role_arn: `${ROLES}/${role}` }))).delivery;

  expect((await send(workspace, 'own')).status).toBe('delivered');
  for (const role of ['open', 'any-id'])
    expect((await send(workspace, role)).last_error.message).toMatch(`sts:ExternalId equals ${externalId}`);
  const stranger = await system.workspace({ policy: POLICY });
  expect((await send(stranger, 'own')).last_error.message).toMatch(/could not be assumed \(AccessDenied\)/);
  expect(await receive('of-role')).toHaveLength(1);

  const byOperator = front.requests.filter(({ headers }) => headers.authorization.includes(AWS_ENV.AWS_ACCESS_KEY_ID));
  const others = front.requests.filter((each) => !byOperator.includes(each));
  expect(new Set(byOperator.map(({ body }) => new URLSearchParams(body).get('Action')))).toEqual(
    new Set(['AssumeRole']),
  );
  expect(others.map(({ headers }) => 'x-amz-security-token' in headers)).toEqual([true]);
});

test('a key does not follow the URL to another origin', async () => {
  const { endpoint } = await sendOne(workspace, queueUrl('plain'), to('sqs'));
  const other = await startHttpServer(() => [200, '']);
  const moved = await ok(workspace.patch(endpoint.path, { url: queueUrl('plain', other) }));
  expect(moved.destination.has_access_key).toBe(false);
  await ok(workspace.post(`${endpoint.path}/test`));
  expect((await workspace.ended(endpoint, 2))[0].last_error.message).toMatch(/Give a role or an access key again/);
  expect(other.requests).toEqual([]);
});

test('no credential is in the log, Redis or Postgres, and reencrypt covers them', async () => {
  const { endpoint } = await sendOne(workspace, `${minio.url}/events`, to('s3', MINIO_KEY));
  await expectNoTrace(system, [...Object.values(KEY), ...Object.values(MINIO_KEY)]);

  await system.processes.start.stop();
  const key = randomBytes(32).toString('base64');
  const env = { ...system.env, HOOKLINE_ENCRYPTION_KEY: `${key},${system.env.HOOKLINE_ENCRYPTION_KEY}` };
  expect((await runHookline(['reencrypt'], { env })).code).toBe(0);
  system.url = (await system.run('start', { HOOKLINE_ENCRYPTION_KEY: key })).url;
  await ok(workspace.post(`${endpoint.path}/test`));
  expect((await workspace.ended(endpoint, 2))[0]).toMatchObject({ event_type: 'webhook.test', status: 'delivered' });
});

test('while STS is away, a delivery by a role waits and uses no attempt', async () => {
  const own = await system.workspace({ policy: POLICY });
  const [role_arn, externalId] = [`${ROLES}/later`, (await ok(own.get('/me'))).workspace.aws_external_id];
  trusts[role_arn] = (id) => id === externalId;
  outages.add(role_arn);
  const endpoint = await own.addEndpoint(queueUrl('of-role', front), to('sqs', { role_arn }));
  await own.publish();
  await until(() => front.requests.some(({ body }) => String(body).includes('later')));
  outages.clear();
  expect(await own.ended(endpoint)).toMatchObject([{ status: 'delivered', attempt_count: 1 }]);
});
