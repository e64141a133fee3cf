import { ok } from '../../../test/support/caller.ts';
import { startReceiver } from '../../../test/support/receiver.ts';
import { startSystem } from '../../../test/support/system.ts';
import { until } from '../../../test/support/until.ts';
import {
  button,
  codeBlock,
  endpointOpener,
  expectAccessible,
  faultOf,
  field,
  link,
  MARKUP,
  portalLink,
  rows,
  startBrowser,
  text,
} from './browser.ts';
import { testPaging } from './paging.ts';

const [system, browser] = await Promise.all([startSystem(), startBrowser()]);

const BIG = '12345678901234567890.10';
await ok(
  system.admin.put('/event-types/invoice.paid', `{"description":"Paid in full ${MARKUP}","example":{"total":${BIG}}}`),
);
const lines = { type: 'array', items: { $ref: '#/$defs/line' } };
const line = { properties: { unit: { enum: ['kg', 'l'], description: MARKUP } }, required: ['unit'] };
const schema = { properties: { lines }, $defs: { line } };
await ok(system.admin.put('/event-types/invoice.voided', { description: 'Cancelled', schema }));

const openEndpoint = endpointOpener(system, browser);

async function shownVerifier(page) {
  const source = await codeBlock(page, 'Node.js');
  const { isAuthentic } = await import(`data:text/javascript,${encodeURIComponent(source)}`);
  return ({ raw, headers }, secret) => isAuthentic(raw, headers, secret);
}

test('a customer adds an endpoint, tests it and deletes it', async () => {
  const receiver = await startReceiver();
  const workspace = await system.workspace();
  const page = await browser.open(await portalLink(workspace));
  await text(page, 'No endpoints yet');
  await link(page, 'Add endpoint').click();

  await field(page, 'URL').fill('not a URL');
  await field(page, 'Description').fill(MARKUP);
  await page.getByLabel('Selected types').check();
  await page.getByLabel('invoice.paid').check();
  await field(page, 'Other types and prefixes').fill(' refund.*,  payout.sent, ');
  await page.getByText('Advanced').click();
  await button(page, 'Add endpoint').click();
  await text(page, 'has nothing for refund.* and payout.sent, so');
  await button(page, 'Add it anyway').click();
  expect(await faultOf(page, 'URL')).toMatch(/^[A-Z].*URL/);
  expect(await field(page, 'URL').getAttribute('aria-invalid')).toBe('true');
  await expectAccessible(page);

  await field(page, 'URL').fill(` ${receiver.url} `);
  await page.keyboard.press('Enter');
  await button(page, 'Add it anyway').click();
  const secret = await codeBlock(page, 'Signing secret');
  await page.keyboard.press('Enter');
  await text(page, 'Copied');
  expect(await page.evaluate('navigator.clipboard.readText()')).toBe(secret);
  const verifies = await shownVerifier(page);
  await expectAccessible(page);

  await button(page, 'Done').click();
  await button(page, 'Send test').click();
  await text(page, 'HTTP 200');
  expect(verifies(receiver.requests[0], secret)).toBe(true);
  expect(await page.content()).not.toContain(secret);
  const [endpoint] = (await ok(workspace.get('/webhook-endpoints'))).data;
  expect(endpoint).toMatchObject({
    url: receiver.url,
    description: MARKUP,
    events: ['invoice.paid', 'refund.*', 'payout.sent'],
  });

  await workspace.publish('invoice.paid');
  await workspace.ended({ path: `/webhook-endpoints/${endpoint.id}` }, 2);
  await link(page, 'Endpoints').click();
  await text(page, '100%');
  expect((await rows(page, 'Endpoints', 1))[0]).toContain(MARKUP);
  await expectAccessible(page);

  await link(page, receiver.url).click();
  await button(page, 'Delete').click();
  await button(page, 'Delete endpoint').click();
  await text(page, 'No endpoints yet');
  expect((await ok(workspace.get('/webhook-endpoints'))).data).toEqual([]);
});

test.each(['combined', 'split', 'standard'])(
  'after a rotation, the %s snippet takes both secrets and nothing else',
  async (format) => {
    const { receiver, workspace, endpoint, page } = await openEndpoint(200, { format, brand: 'Acme-Pay' });
    await button(page, 'Rotate secret').click();
    const dialog = page.getByRole('dialog');
    await button(dialog, 'Rotate secret').click();
    const secret = await codeBlock(dialog, 'Signing secret');
    await dialog.getByText('How to verify').click();
    const verifies = await shownVerifier(dialog);

    await workspace.publish('invoice.paid', { name: 'Zoë' });
    const [request] = await receiver.received();
    expect(secret).not.toBe(endpoint.secret);
    expect([secret, endpoint.secret, `whsec_${btoa('another')}`].map((each) => verifies(request, each))).toEqual([
      true,
      true,
      false,
    ]);
    expect(verifies({ ...request, raw: `${request.body} ` }, secret)).toBe(false);
    expect(verifies({ ...request, headers: {} }, secret)).toBe(false);
  },
);

test("editing keeps a filter's digits and a header's hidden value", async () => {
  const { receiver, workspace, endpoint, page } = await openEndpoint(200, {}, { headers: { 'X-Token': 'hidden' } });
  await ok(workspace.patch(endpoint.path, `{"filter":{"data.total":{"$gte":${BIG}}}}`));
  await link(page, 'Edit').click();
  await page.getByText('Advanced').click();
  expect(await field(page, 'Custom headers').inputValue()).toBe('X-Token: ********');
  await field(page, 'Custom headers').fill('X-Token: ********\n\nX-Team: a:b');
  await expectAccessible(page);
  await button(page, 'Save').click();
  await text(page, 'X-Team');

  expect((await workspace.get(endpoint.path)).text).toContain(`{"$gte":${BIG}}`);
  await workspace.publish('invoice.paid', { total: BIG });
  expect((await receiver.received())[0].headers).toMatchObject({ 'x-token': 'hidden', 'x-team': 'a:b' });
});

test('a delivery shows its exact body and each response as text, and can be sent again', async () => {
  const refuse = (_received, response) => void response.writeHead(500).end(MARKUP);
  const { receiver, workspace, page } = await openEndpoint(refuse, { retry_schedule: [3600] });
  await ok(
    workspace.post(
      '/events',
      `{"type":"invoice.paid","data":{"total": ${BIG},"note":"${MARKUP} \\"{,}\\\\","none":[ ]}}`,
    ),
  );
  await link(page, 'invoice.paid').click();
  expect(await codeBlock(page, 'Response body')).toBe(MARKUP);
  await text(page, /in \d+ minutes/);
  const indented = await codeBlock(page, 'Request body');
  expect(indented).toContain(`\n    "total": ${BIG},\n`);
  expect(JSON.parse(indented)).toEqual(receiver.requests[0].json);
  await button(page, 'Exact').click();
  expect(await codeBlock(page, 'Request body')).toBe(receiver.requests[0].body);
  expect(await page.locator('img').count()).toBe(0);
  await expectAccessible(page);

  receiver.answer = 200;
  await button(page, 'Redeliver now').click();
  await text(page, 'Attempt 2');
  const first = page.url();
  await button(page, 'Redeliver').click();
  await button(page, 'Send a duplicate').click();
  await page.waitForURL((url) => url.href !== first);
  expect(page.url()).toContain((await receiver.received(3))[2].headers['hookline-delivery-id']);
});

describe('paging', () => testPaging(system, openEndpoint));

test('a disabled endpoint says why, and gets back what it missed', async () => {
  const { receiver, workspace, endpoint, page } = await openEndpoint(410, { disable_on_410: true });
  const events = [await workspace.publish()];
  await until(async () => (await ok(workspace.get(endpoint.path))).disabled_reason);
  await page.reload();
  await text(page, 'disabled because it answered 410 Gone');
  events.push(...(await workspace.publishMany(2)));
  await expectAccessible(page);

  receiver.answer = 200;
  await button(page, 'Enable and recover').click();
  await expectAccessible(page);
  await button(page.getByRole('dialog'), 'Enable and recover').click();
  await text(page, 'Recovery finished');
  await text(page, /3 missed events since .*: 3 arrived/);
  const recovered = (await receiver.received(4)).slice(1).map(({ json }) => json.id);
  expect(new Set(recovered)).toEqual(new Set(events.map(({ id }) => id)));

  await button(page, 'Pause').click();
  await text(page, 'This endpoint is paused');
  expect((await ok(workspace.get(endpoint.path))).disabled_reason).toBe('manual');
});

test('a paused endpoint offers no redelivery, and a refused recovery leaves it paused', async () => {
  const { workspace, endpoint, page } = await openEndpoint(200);
  await button(page, 'Send test').click();
  await text(page, 'HTTP 200');
  await ok(workspace.patch(`/webhook-endpoints/${endpoint.id}`, { status: 'disabled' }));
  await page.reload();
  await link(page, 'Enable the endpoint to redeliver').click();

  await button(page, 'Enable and recover').click();
  const dialog = page.getByRole('dialog');
  await field(dialog, 'Before: day').fill('2020-01-01');
  await button(dialog, 'Enable and recover').click();
  expect(await dialog.getByRole('alert').textContent()).toMatch(/^Pick a time after/);
  expect((await ok(workspace.get(`/webhook-endpoints/${endpoint.id}`))).status).toBe('disabled');
});

test('with no trouble on record, a recovery asks where to start', async () => {
  const { page } = await openEndpoint(200);
  await button(page, 'Recover').click();
  expect(await field(page.getByRole('dialog'), 'From: day').inputValue()).toBe('');
});

test('the feed finds an event by its idempotency key, once, and beside those of a resource of that name', async () => {
  const { workspace, page } = await openEndpoint(200);
  const keyed = await workspace.publish('a', {}, { idempotency_key: 'evt_their own&key' });
  const both = await workspace.publish('b', {}, { idempotency_key: 'pay_1', resource_id: 'pay_1' });
  const sibling = await workspace.publish('c', {}, { resource_id: 'pay_1' });
  await link(page, 'Events').click();
  await rows(page, 'Events', 3);
  await field(page, 'ID or idempotency key').fill(' evt_their own&key ');
  expect((await rows(page, 'Events', 1))[0]).toContain(keyed.id);
  await field(page, 'ID or idempotency key').fill('pay_1');
  expect(await rows(page, 'Events', 2)).toEqual([both, sibling].map(({ id }) => expect.stringContaining(id)));
});

test('the feed finds an event by any id, and the catalogue shows examples and fields', async () => {
  const { workspace, endpoint, page } = await openEndpoint(200);
  const other = await workspace.publish('invoice.voided');
  await ok(workspace.post('/events', `{"type":"invoice.paid","resource_id":"inv 7/8","data":[${BIG},"${MARKUP}"]}`));
  await link(page, 'Events').click();
  expect((await rows(page, 'Events', 2))[0]).toContain(`[${BIG},"${MARKUP}"]`);
  await expectAccessible(page);

  await field(page, 'ID or idempotency key').fill(other.id);
  expect((await rows(page, 'Events', 1))[0]).toContain('invoice.voided');
  await button(page, 'Clear').click();
  await field(page, 'Event type').fill('invoice.*');
  await button(page, 'invoice.paid').click();
  expect((await rows(page, 'Events', 1))[0]).toContain('inv 7/8');
  await button(page, 'Clear').click();
  await rows(page, 'Events', 2);
  const [delivery] = (await ok(workspace.get(`/events/${other.id}/deliveries`))).data;
  await field(page, 'ID or idempotency key').fill(delivery.id);
  expect((await rows(page, 'Events', 1))[0]).toContain(other.id);
  await field(page, 'ID or idempotency key').fill('inv 7/8');
  await link(page, 'invoice.paid').click();
  await link(page, 'inv 7/8').waitFor();
  expect(await codeBlock(page, 'Data')).toBe(`[\n  ${BIG},\n  "${MARKUP}"\n]`);
  await link(page, endpoint.url).waitFor();
  await expectAccessible(page);

  await link(page, 'Event types').click();
  await page.getByText(`Paid in full ${MARKUP}`).click();
  expect(await codeBlock(page, 'Example')).toContain(BIG);
  await page.getByText('Cancelled').click();
  expect(await rows(page, 'Fields of invoice.voided', 2)).toEqual([
    'data.lines\tarray, optional\t',
    `data.lines[].unit\t"kg" or "l"\t${MARKUP}`,
  ]);
  await expectAccessible(page);
});
