import { ok } from '../../../test/support/caller.ts';
import { AMQP_ACK, startFakeRabbit } from '../../../test/support/fake-brokers.ts';
import { startSystem } from '../../../test/support/system.ts';
import { button, codeBlock, expectAccessible, faultOf, field, portalLink, startBrowser, text } from './browser.ts';

const PRINCIPAL = 'arn:aws:iam::111122223333:role/sender';
const settings = { HOOKLINE_AWS_PRINCIPAL_ARN: PRINCIPAL, AWS_EC2_METADATA_DISABLED: 'true' };
const [system, browser] = await Promise.all([startSystem(settings), startBrowser()]);
const workspace = await system.workspace({ policy: { destinations: ['sqs', 'rabbitmq'] } });
const open = async (path) => browser.open((await portalLink(workspace)).replace('#', `${path}#`));
const newest = async () => (await ok(workspace.get('/webhook-endpoints'))).data.at(-1);

test("a queue's form has the allowed types and the trust policy, and an edit keeps the stored key", async () => {
  const page = await open('/endpoints/new');
  await field(page, 'Deliver to').selectOption('sqs');
  expect(await field(page, 'Deliver to').locator('option').allTextContents()).toEqual([
    'A webhook',
    'Amazon SQS',
    'RabbitMQ',
  ]);
  await page.getByText('The trust policy for a role').click();
  const [statement] = JSON.parse(await codeBlock(page, 'Trust policy')).Statement;
  const { aws_external_id: id } = (await ok(workspace.get('/me'))).workspace;
  expect(statement).toMatchObject({
    Principal: { AWS: PRINCIPAL },
    Condition: { StringEquals: { 'sts:ExternalId': id } },
  });
  await expectAccessible(page);

  await field(page, 'Queue URL').fill('http://127.0.0.1:1/1/queue');
  await field(page, 'Access key id').fill('AKIAOFTHECUSTOMER000');
  await field(page, 'Secret access key').fill('the-secret');
  await button(page, 'Add endpoint').click();
  expect(await faultOf(page, 'Region')).toMatch(/required/i);
  await field(page, 'Region').fill('eu-west-1');
  await button(page, 'Add endpoint').click();
  await text(page, 'Endpoint added');

  const editing = await open(`/endpoints/${(await newest()).id}/edit`);
  await field(editing, 'Region').fill('us-east-1');
  await button(editing, 'Save').click();
  await text(editing, 'Amazon SQS');
  expect((await newest()).destination).toEqual({
    type: 'sqs',
    region: 'us-east-1',
    role_arn: null,
    has_access_key: true,
  });
});

test('a test to a broker shows that it was confirmed', async () => {
  const broker = await startFakeRabbit((socket) => socket.write(AMQP_ACK));
  const endpoint = await workspace.addEndpoint(broker, { destination: { type: 'rabbitmq' } });
  const page = await open(`/endpoints/${endpoint.id}`);
  await button(page, 'Send test').click();
  const [delivery] = await workspace.ended(endpoint);
  await text(await open(`/endpoints/${endpoint.id}/deliveries/${delivery.id}`), 'Confirmed');
});
