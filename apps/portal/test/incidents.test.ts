import { ok } from '../../../test/support/caller.ts';
import { startReceiver } from '../../../test/support/receiver.ts';
import { startSystem } from '../../../test/support/system.ts';
import { until } from '../../../test/support/until.ts';
import {
  button,
  codeBlock,
  endpointOpener,
  expectAccessible,
  field,
  heading,
  link,
  rows,
  startBrowser,
  text,
} from './browser.ts';

const [system, browser] = await Promise.all([startSystem(), startBrowser()]);
const openEndpoint = endpointOpener(system, browser);
const NO_RETRIES = { retry_schedule: [] };

test('what has not arrived stays in sight until it has, and a duplicate is asked about', async () => {
  const { receiver, workspace, endpoint, page } = await openEndpoint(500, NO_RETRIES);
  await workspace.publishMany(30, (n) => ({ type: n < 10 ? 'invoice.voided' : 'invoice.paid' }));
  await workspace.ended(endpoint, 30);
  receiver.answer = 200;
  await page.reload();
  await link(page, 'invoice.paid').first().click();
  await text(page, 'Attempt 1');
  // Someone else redelivers it while the page is open.
  await ok(workspace.post(`${endpoint.path}/deliveries/${page.url().split('/').at(-1)}/redeliver`));
  await workspace.ended(endpoint, 31);
  await button(page, 'Redeliver').click();
  await text(page, 'will get it once more');
  await text(page, 'This event has arrived');
  await expectAccessible(page);
  await button(page, 'Cancel').click();
  expect(receiver.requests).toHaveLength(31);

  await until(async () => !(await ok(workspace.get(endpoint.path))).failing_since);
  await link(page, 'Endpoints').click();
  await page.reload();
  await text(page, '29 missing');
  await link(page, endpoint.url).click();
  await text(page, '29 events have not arrived');
  await text(page, 'Failed, but arrived');
  await expectAccessible(page);
  await link(page, 'missing events').click();
  expect((await rows(page, 'Missing events', 20))[0]).toMatch(/invoice\.voided[^]*Its delivery failed/);

  await button(page, 'Recover missed events').click();
  const dialog = page.getByRole('dialog');
  await text(dialog, '29 events will be sent');
  await dialog.getByLabel('invoice.voided (10)').uncheck();
  await text(dialog, '19 events will be sent');
  await expectAccessible(page);
  await button(dialog, 'Recover').click();
  await text(page, /19 missed events since .*: 19 arrived/);
  await text(page, '10 events have not arrived');
});

test('a recovery counts the retries that it sent, and says that they failed again', async () => {
  const { workspace, endpoint, page } = await openEndpoint(500, { retry_schedule: [3600, 3600] });
  await workspace.publishMany(5);
  const log = async () => (await ok(workspace.get(`${endpoint.path}/deliveries`))).data;
  await until(async () => (await log()).filter(({ attempt_count }) => attempt_count === 1).length === 5);
  await button(page, 'Recover missed events').click();
  await text(page, '5 events will be sent');
  await button(page.getByRole('dialog'), 'Recover').click();
  await text(page, 'Recovered events failed again');
  await text(page, /5 missed events since .*: 5 waiting for a retry/);
});

test('what a pause missed is shown, and a paced recovery can be stopped', async () => {
  const { receiver, workspace, endpoint, page } = await openEndpoint(200);
  await ok(workspace.patch(endpoint.path, { status: 'disabled' }));
  const [event] = await workspace.publishMany(60);
  await ok(workspace.patch(endpoint.path, { status: 'enabled' }));
  await page.goto(`${system.url}/portal/events/${event.id}`);
  expect((await rows(page, 'Other endpoints', 1))[0]).toMatch(/Missed[^]*paused or disabled/);
  await expectAccessible(page);

  await page.goBack();
  await text(page, '60 events have not arrived');
  await link(page, 'missing events').click();
  expect((await rows(page, 'Missing events', 20))[0]).toMatch(new RegExp(`${event.id}\\s+Paused or disabled`));
  await page.waitForFunction('scrollY > 300');
  await expectAccessible(page);
  await button(page, 'Send').first().click();
  expect((await receiver.received())[0].json.id).toBe(event.id);
  await text(page, '59 events have not arrived');

  await button(page, 'Recover').click();
  await field(page, 'Events a second').fill('1');
  await button(page.getByRole('dialog'), 'Recover').click();
  await text(page, 'Recovering missed events');
  // Another one, of a time with no events, is done at once.
  await ok(workspace.post(`${endpoint.path}/recover`, { since: '2020-01-01', until: '2020-01-02' }));
  await page.reload();
  await text(page, 'Nothing was recovered');
  await text(page, /So far \d+ missed events? since/);
  await expectAccessible(page);
  await button(page, 'Stop').click();
  await text(page, 'Recovery stopped');
  await until(async () => {
    const shown = await page.getByRole('main').innerText();
    const [arrived, missing] = [/: (\d+) arrived/, /(\d+) events have not arrived/].map((each) =>
      Number(each.exec(shown)?.[1] ?? 0),
    );
    return arrived + missing === 59 && arrived === receiver.requests.length - 1;
  });
  expect(receiver.requests.length).toBeLessThan(60);
});

test('"Enable and recover" is one call, starts at the oldest event, and counts the overdue retries', async () => {
  const { receiver, workspace, endpoint, page } = await openEndpoint(500, { retry_schedule: [3600] });
  const [oldest] = await workspace.publishMany(3, () => ({ type: 'retried' }));
  await until(async () => (await workspace.deliveries(endpoint)).every(({ attempt_count }) => attempt_count === 1));
  await ok(workspace.patch(endpoint.path, { status: 'disabled' }));
  await system.sql('UPDATE owed SET due_at = now() WHERE endpoint_id = $1', [endpoint.id]);
  await workspace.publishMany(2, (n) => ({ type: `missed.${n}` }));
  receiver.answer = 200;
  await page.reload();
  await button(page, 'Enable and recover').click();
  const dialog = page.getByRole('dialog');
  await text(dialog, '5 events will be sent, with 3 retries that are waiting or overdue');
  await dialog.getByLabel('retried (3)').uncheck();
  await dialog.getByLabel('missed.0 (1)').uncheck();
  await text(dialog, '4 events will be sent, with 3 retries');
  await field(dialog, 'Events a second').fill('20');
  const changes = [];
  const record = (request) =>
    request.method() === 'GET' || request.url().endsWith('/preview') || changes.push(request.postDataJSON());
  page.on('request', record);
  await button(dialog, 'Enable and recover').click();
  await text(page, /4 missed events since .*: 4 arrived/);
  page.off('request', record);
  expect(changes).toEqual([{ since: oldest.created_at, enable: true, rate_per_second: 20, events: ['missed.1'] }]);
});

test('an event that had arrived before it was cancelled at its endpoint cannot be redelivered', async () => {
  const { workspace, endpoint, page } = await openEndpoint(200, NO_RETRIES);
  const { created_at: since } = await workspace.publish('wrong');
  await workspace.ended(endpoint, 1);
  await ok(system.admin.post('/cancellations', { since, endpoint_id: endpoint.id }));
  await link(page, 'wrong').click();
  await text(page, 'This event was cancelled');
  expect(await button(page, 'Redeliver').count()).toBe(0);
});

test('a cancelled event is shown as that, and cannot be redelivered', async () => {
  const { workspace, endpoint, page } = await openEndpoint(500, NO_RETRIES);
  const events = await workspace.publishMany(2, (n) => ({ type: `wrong.${n}` }));
  await workspace.ended(endpoint, 2);
  const since = events[0].created_at;
  await ok(system.admin.post('/cancellations', { since, events: ['wrong.0'], workspace_id: workspace.id }));
  await ok(system.admin.post('/cancellations', { since, events: ['wrong.1'], endpoint_id: endpoint.id }));
  for (const type of ['wrong.1', 'wrong.0']) {
    await link(page, type).click();
    await text(page, 'This event was cancelled');
    expect(await button(page, 'Redeliver').count()).toBe(0);
    await link(page, 'Endpoint').click();
  }
  await link(page, 'Events').click();
  expect(await rows(page, 'Events', 2)).toEqual([
    expect.not.stringContaining('Cancelled'),
    expect.stringContaining('Cancelled'),
  ]);
  await link(page, 'wrong.0').click();
  await text(page, 'The sender has cancelled this event');
  await expectAccessible(page);
});

test('a delivery says where it went, with its headers, also once the endpoint has moved or is gone', async () => {
  const refuse = (_received, response) => void response.writeHead(401, { 'X-Why': 'signature' }).end('no '.repeat(999));
  const { receiver, workspace, endpoint, page } = await openEndpoint(
    refuse,
    { retry_schedule: [3600] },
    { ordered: true },
  );
  await workspace.publishMany(2, (n) => ({ type: `step.${n}`, ordering_key: 'one' }));
  const [{ headers }] = await receiver.received();
  await text(page, 'HTTP 401');
  await text(page, 'after an earlier event');
  const moved = await startReceiver();
  await ok(workspace.patch(endpoint.path, { url: moved.url, status: 'disabled' }));
  await page.getByRole('row', { name: 'HTTP 401' }).getByRole('link').click();
  await page.reload();
  await text(page.locator('.page-header'), `Sent to ${receiver.url}`);
  await text(page, `Now at ${moved.url}`);
  await text(page, 'once the endpoint is enabled');
  expect(await codeBlock(page, 'Request headers')).toContain(headers['hookline-signature']);
  expect(await codeBlock(page, 'Response headers')).toContain('x-why: signature');
  await text(page, 'The response was longer');
  await expectAccessible(page);

  await link(page, receiver.requests[0].json.id).click();
  await link(page, `${receiver.url} (now at ${moved.url})`).click();
  await text(page, "by the endpoint's present format and template");

  await ok(workspace.delete(endpoint.path));
  await link(page, 'Endpoint').click();
  await heading(page, 'Deleted endpoint');
  await text(page, 'Endpoint deleted');
  await expectAccessible(page);
});
