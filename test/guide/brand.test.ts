import { policySchema, ROUTES } from '@hookline/contract';
import { settingsSchema } from '@hookline/runtime';
import {
  button,
  codeBlock,
  expectAccessible,
  field,
  heading,
  link,
  newTab,
  portalLink,
  startBrowser,
  text,
} from '../../apps/portal/test/browser.ts';
import { ok } from '../support/caller.ts';
import { admin, setUp, system } from '../support/stage.ts';
import { until } from '../support/until.ts';

const browser = await startBrowser();
// Only the workspace has the brand, so whatever falls back on the default policy shows up.
const BRAND = {
  brand: 'Owl',
  key_prefix: 'owl_',
  portal: { title: 'Owl Pay', accent_color: '#0a7d5a', support_url: 'mailto:help@example.com' },
};
const withUnderscore = (schema) => Object.keys(schema.shape).filter((name) => name.includes('_'));
const OURS = new RegExp(['[Hh]ookline', 'HOOKLINE', '\\bhl_', ...withUnderscore(settingsSchema)].join('|'), 'g');
const POLICY_FIELDS = new RegExp(withUnderscore(policySchema).join('|'), 'g');

const schema = { required: ['amount'], properties: { amount: { type: 'string', description: 'In euros.' } } };
await ok(admin.put('/event-types/payment.succeeded', { description: 'Paid.', schema, example: { amount: '49.00' } }));

test('with a brand, nothing that a customer can see has our name, or the name of a setting', async () => {
  const { workspace, endpoint, receiver, send, mails } = await setUp({
    ...BRAND,
    alert_after_failures: 1,
    disable_on_410: true,
    max_endpoints: 2,
  });
  const found = [];
  /** `GET /me` and its description show the policy, so only prose is held to that too. */
  function look(where, seen, isProse = true) {
    for (const pattern of isProse ? [OURS, POLICY_FIELDS] : [OURS])
      found.push(...(seen.match(pattern) ?? []).map((word) => `${where}: ${word}`));
  }
  function lookAtAnswer(where, { status, headers, text: body }) {
    look(where, JSON.stringify([...headers]) + body, status >= 400);
    return status;
  }

  const [delivery] = await send();
  look('the key', workspace.key);
  look('a delivery', JSON.stringify(receiver.requests[0].headers));
  const parts = {
    'webhook-endpoints': endpoint.id,
    deliveries: delivery.id,
    events: delivery.event_id,
    formats: 'combined',
    'event-types': 'payment.succeeded',
  };
  for (const [name, { method, path }] of Object.entries(ROUTES)) {
    // It clears the console's cookie, and only the console calls it.
    if (name === 'closeConsoleSession') continue;
    const [real, unknown] = [
      path.replace(/([\w-]+)\/\{\w+\}/g, (_, list) => `${list}/${parts[list] ?? 'x'}`),
      path.replace(/\{\w+\}/g, 'x'),
    ];
    const body = method === 'get' || method === 'delete' ? undefined : { wrong: true };
    for (const each of method === 'delete' ? [unknown] : [real, unknown])
      lookAtAnswer(name, await workspace[method](each, body));
  }
  const add = (fields) => workspace.post('/webhook-endpoints', { url: receiver.url, events: ['*'], ...fields });
  // An address is judged without a connection.
  const forbidden = receiver.url.replace('127.0.0.1', '127.0.0.2');
  for (const refused of [
    await add({ url: forbidden }),
    await add({ oauth2: { token_url: forbidden, client_id: 'a', client_secret: 'b' } }),
    await add({ headers: { 'User-Agent': 'mine' } }),
    await add({ template: {} }),
    await add({ format: 'none' }),
    await add({ secret: 'short' }),
    await workspace.post(`${endpoint.path}/test`, { event_type: 'payment.succeeded' }),
    await workspace.get('/me', { 'owl-version': '1' }),
    await workspace.get('/nowhere'),
    await system.as('wrong').get('/me'),
    (await ok(add()), await add()),
  ])
    expect(lookAtAnswer('a refusal', refused)).toBeGreaterThanOrEqual(400);
  const toOperator = await admin.post(
    '/webhook-endpoints',
    { url: forbidden, events: ['*'] },
    { 'workspace-id': workspace.id },
  );
  expect(toOperator.body.error.message).toContain('HOOKLINE_ALLOWED_CIDRS');

  const url = await portalLink(workspace);
  look('the link', url);
  const at = `/endpoints/${endpoint.id}`;
  let page;
  for (const path of [
    '/endpoints/new',
    at,
    `${at}/edit`,
    `${at}/deliveries/${delivery.id}`,
    '/events',
    `/events/${delivery.event_id}`,
    '/event-types',
    '/audit-log',
    '/nowhere',
    '',
  ]) {
    page = await browser.open(url.replace('#', `${path}#`));
    await page.getByRole('heading', { level: 1 }).waitFor();
    await page.getByRole('status', { name: 'Loading' }).first().waitFor({ state: 'detached' });
    look(`/portal${path}`, (await page.content()) + (await page.evaluate('JSON.stringify(sessionStorage)')));
  }
  const guide = await newTab(page, link(page, 'Guide'));
  await heading(guide, 'Owl Pay webhooks');
  const { search } = new URL(guide.url());
  for (const path of ['/guide', '/guide.md', '/guide/openapi.json']) {
    const answer = await system.as(undefined).get(`~${path}${search}`);
    expect(answer.status).toBe(200);
    look(path, answer.text, !path.endsWith('.json'));
  }

  await mails();
  receiver.answer = 410;
  await send();
  await until(async () => (await mails()).some((mail) => mail.text.includes('has been disabled')));
  const emails = (await mails()).map((mail) => mail.text);
  expect(emails.join()).toMatch(/is failing[^]*has been disabled/);
  for (const email of emails) {
    look('an email', email);
    expect(email).toContain(`/guide${search}`);
  }
  expect(found).toEqual([]);
});

test("the portal does not name us when a proxy answers in the API's place", async () => {
  const { workspace, receiver } = await setUp(BRAND);
  const page = await browser.open(await portalLink(workspace));
  await link(page, 'Add endpoint').click();
  await field(page, 'URL').fill(`${receiver.url}/second`);
  await page.route('**/webhook-endpoints', (route) => route.fulfill({ status: 403, body: 'Blocked' }));
  await button(page, 'Add endpoint').click();
  await text(page, 'such as a firewall, refused this with the status 403.');
  expect((await page.content()).match(OURS)).toBeNull();
});

test('the guide is accessible, fits a phone, and changes language with no script', async () => {
  const { workspace } = await setUp(BRAND);
  const page = await browser.open((await ok(workspace.get('/me'))).workspace.guide_url);
  expect(await page.locator('script').count()).toBe(0);
  await text(page, 'export function isAuthentic');
  await field(page, 'Java').check();
  await text(page, 'public final class Webhook');
  expect(await page.getByText('export function isAuthentic').isVisible()).toBe(false);
  await expectAccessible(page);
});

test('the portal offers a choice of format only if there is one, and sends an example where it may', async () => {
  const { workspace, receiver } = await setUp({ formats: [], example_tests: true }, 200);
  const page = await browser.open(await portalLink(workspace));
  await link(page, 'Add endpoint').click();
  await field(page, 'URL').fill(`${receiver.url}/second`);
  await page.getByText('Advanced').click();
  await field(page, 'Your own secret').waitFor();
  expect(await page.getByLabel('Signature format').count()).toBe(0);
  await button(page, 'Add endpoint').click();
  expect(await codeBlock(page, 'Node.js')).toContain('hookline-signature');

  const [{ id }] = (await ok(workspace.get('/webhook-endpoints'))).data;
  await browser.open((await portalLink(workspace)).replace('#', `/endpoints/${id}#`));
  await button(page, 'Send example').click();
  await button(page, 'Send').click();
  expect((await receiver.received())[0].json).toMatchObject({ type: 'payment.succeeded', data: { amount: '49.00' } });
});
