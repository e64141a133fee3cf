import { Redis } from 'ioredis';
import { ok } from '../../../test/support/caller.ts';
import { addLongBacklog } from '../../../test/support/long-backlog.ts';
import { hang, startReceiver } from '../../../test/support/receiver.ts';
import { until } from '../../../test/support/until.ts';
import { button, expectAccessible, field, heading, link, MARKUP, newTab, rows, text } from './browser.ts';
import { search, startConsole } from './console.ts';

const { system, openConsole, keyOf } = await startConsole(['api', 'worker', 'janitor']);

test('a freeze and a cancellation count first, and a banner lasts as long as the freeze', async () => {
  const [workspace, receiver] = [await system.workspace(), await startReceiver()];
  await workspace.addEndpoint(receiver);
  const page = await openConsole('/incidents');
  const dialog = page.getByRole('dialog');
  await button(page, 'Freeze').click();
  await field(dialog, 'Workspace ID').fill(workspace.id);
  await field(dialog, 'Reason').fill(MARKUP);
  await button(dialog, 'Count deliveries').click();
  await text(
    dialog,
    `holds 0 pending deliveries, and all new ones, of events of every type in the workspace ${workspace.id}`,
  );
  expect((await ok(system.admin.get('/freezes'))).data).toEqual([]);
  await button(dialog, 'Freeze now').click();
  await link(page, 'Overview').click();
  await text(page.getByRole('status').filter({ hasText: 'Sending is frozen' }), MARKUP);
  await workspace.publishMany(3, (n) => ({ type: n === 0 ? 'right.one' : 'wrong.one' }));

  await link(page, 'Show freezes').click();
  await button(page, 'Cancel deliveries').click();
  await button(dialog, 'Count deliveries').click();
  await text(dialog, 'Fill in at least one condition');
  await field(dialog, 'Event types').fill('wrong.*');
  await button(dialog, 'Count deliveries').click();
  await text(dialog, 'This ends 2 pending deliveries');
  expect(await dialog.getByRole('button').allTextContents()).toEqual([
    'Count deliveries',
    'Close',
    'Cancel them for good',
  ]);
  await expectAccessible(page);
  await button(dialog, 'Cancel them for good').click();
  await text(page, 'It has ended 2 deliveries of wrong.* events');
  await expectAccessible(page);

  await button(page, 'Lift').click();
  await text(dialog, 'It holds 1 pending delivery');
  await button(dialog, 'Lift freeze').click();
  await page.getByText('Sending is frozen').waitFor({ state: 'detached' });
  expect((await receiver.received()).map(({ json }) => json.type)).toEqual(['right.one']);
});

test('only the scope that was counted can be confirmed, and its times are given in UTC too', async () => {
  const page = await openConsole('/incidents');
  const dialog = page.getByRole('dialog');
  await button(page, 'Cancel deliveries').click();
  await field(dialog, 'Event types').fill('wrong.*');
  await field(dialog, 'Published before: day').fill('2020-02-01');
  await page.route(
    '**/cancellations',
    (route) =>
      field(dialog, 'Event types')
        .clear()
        .then(() => route.continue()),
    { times: 1 },
  );
  await Promise.all([page.waitForResponse('**/cancellations'), button(dialog, 'Count deliveries').click()]);
  await button(dialog, 'Count deliveries').click({ trial: true });
  expect(await button(dialog, 'Cancel them for good').count()).toBe(0);

  await button(dialog, 'Count deliveries').click();
  await text(
    dialog,
    'every type in every workspace published before Feb 1, 2020, 00:00:00 your time (2020-01-31 18:15:00 UTC)',
  );
  await dialog.getByRole('checkbox').check();
  await button(dialog, 'Cancel them for good').waitFor({ state: 'detached' });
});

test('a cancellation counts missing events and needs a start for them, and a mistyped type asks first', async () => {
  const workspace = await system.workspace();
  const endpoint = await workspace.addEndpoint(await startReceiver());
  await ok(workspace.patch(endpoint.path, { status: 'disabled' }));
  await workspace.publishMany(5, () => ({ type: 'bill.paid' }));
  const page = await openConsole('/incidents');
  const dialog = page.getByRole('dialog');
  const count = async (wanted) => {
    await button(dialog, 'Count deliveries').click();
    await text(dialog, wanted);
  };
  await button(page, 'Freeze').click();
  await field(dialog, 'Event types').fill('bill.paid, bill.payd');
  await count('No recent event of the type bill.payd was found');
  await button(dialog, 'Freeze anyway').waitFor();
  await button(dialog, 'Cancel').click();

  await button(page, 'Cancel deliveries').click();
  await field(dialog, 'Event types').fill('bill.*, bil.*');
  await count(/would also write off 5 missing events, the oldest from .*, and so is refused/);
  await field(dialog, 'Published from: time').fill('10:20:30');
  await field(dialog, 'Published from: day').clear();
  await count('Pick a day, or clear the time');
  await field(dialog, 'Published from: day').fill('2020-02-01');
  await count(/type bil\.\* was found.*\(2020-02-01 04:35:30 UTC\)\. It also writes off 5 missing events/);
  await expectAccessible(page);
  await button(dialog, 'Cancel them for good').click();
  await text(page, 'and written off 5 missing events');
});

test('the search offers to send what may be sent, and says why the rest may not', async () => {
  const workspace = await system.workspace({ policy: { retry_schedule: [3600] } });
  const [resumed, failing, stillPaused] = [await startReceiver(), await startReceiver(500), await startReceiver()];
  const endpoints = [];
  for (const receiver of [resumed, failing, stillPaused]) endpoints.push(await workspace.addEndpoint(receiver));
  for (const { path } of [endpoints[0], endpoints[2]]) await ok(workspace.patch(path, { status: 'disabled' }));
  const [good, wrong, erased] = await workspace.publishMany(3, (n) => ({ type: `step.${n}`, resource_id: 'order_9' }));
  await until(async () => (await workspace.deliveries(endpoints[1])).every(({ attempt_count }) => attempt_count === 1));
  await ok(workspace.patch(endpoints[0].path, { status: 'enabled' }));
  await ok(
    system.admin.post('/cancellations', { workspace_id: workspace.id, events: ['step.1'], since: '2020-01-01' }),
  );
  await ok(system.admin.delete(`/events/${erased.id}/data`));
  failing.answer = 200;

  const page = await openConsole('/search?q=order_9', await keyOf('support'));
  const card = ({ id }) => page.locator('.card', { hasText: id });
  for (const event of [good, wrong, erased]) await text(card(event), 'Endpoint paused');
  await text(card(wrong), 'Event cancelled');
  await text(card(wrong), 'The event was cancelled before it arrived');
  await text(card(erased), 'Event erased');
  for (const name of ['Send', 'Try now']) await button(page, name).waitFor();
  expect(await page.getByRole('main').getByRole('button').allTextContents()).toEqual(['Try now', 'Send']);
  await expectAccessible(page);
  await button(page, 'Send').click();
  await button(page, 'Send the event').click();
  await button(page, 'Try now').click();
  await button(page, 'Make the attempt').click();
  expect([(await resumed.received())[0].json.id, (await failing.received(4))[3].json.id]).toEqual([good.id, good.id]);

  await openConsole(`/search?q=${wrong.id}`);
  await button(page, 'Send').click();
  await text(page, 'An operator has cancelled it');
  await button(page, 'Send the event').click();
  expect((await resumed.received(2))[1].json.id).toBe(wrong.id);
});

test('a redelivery is not sent if the event has arrived since the page was read', async () => {
  const [workspace, receiver] = [await system.workspace({ policy: { retry_schedule: [] } }), await startReceiver(500)];
  const endpoint = await workspace.addEndpoint(receiver);
  const event = await workspace.publish();
  const [failed] = await workspace.ended(endpoint);
  const page = await openConsole(`/search?q=${event.id}`);
  await button(page, 'Redeliver').click();
  // The page's own refresh would close the dialog.
  await page.route('**/events/*/deliveries?*', () => {});
  receiver.answer = 200;
  await ok(workspace.post(`${endpoint.path}/deliveries/${failed.id}/redeliver`));
  await until(async () => (await ok(workspace.get(`${endpoint.path}/deliveries/${failed.id}`))).arrived);
  await button(page, 'Send again').click();
  await text(page, 'This event has arrived meanwhile');
  expect(receiver.requests).toHaveLength(2);
});

test('a repeated search asks again, names who missed the event, and leads to a job', async () => {
  const workspace = await system.workspace({ policy: { retry_schedule: [3600] } });
  const paused = await workspace.addEndpoint(await startReceiver());
  const failing = await workspace.addEndpoint(await startReceiver(500));
  await ok(workspace.patch(paused.path, { status: 'disabled' }));
  const page = await openConsole();
  await search(page, 'order_7');
  await text(page, 'No event found');
  await workspace.publish('order.paid', {}, { resource_id: 'order_7' });
  const delivery = await workspace.attempted(failing);
  await search(page, 'order_7');
  await link(page, failing.url).waitFor();
  expect((await rows(page, 'Other endpoints', 1))[0]).toMatch(new RegExp(`Missed\\s+${paused.url}`));
  await expectAccessible(page);
  await text(await newTab(page, page.getByRole('link', { name: /^Job/ })), delivery.id);

  await system.sql('DELETE FROM owed WHERE endpoint_id = $1', [failing.id]);
  await page.reload();
  await text(page, 'Its log is no longer kept');
  await ok(workspace.delete(failing.path));
});

test('a freeze whose answer was lost is made once, and made anew after it was lifted', async () => {
  const page = await openConsole('/incidents');
  const dialog = page.getByRole('dialog');
  const count = async () => {
    await button(dialog, 'Count deliveries').click();
    await text(dialog, 'This holds');
  };
  const freezeUnanswered = async () => {
    await count();
    const lose = (route) => route.fetch().then(() => route.abort());
    await page.route((url) => url.href.endsWith('/freezes'), lose, { times: 1 });
    await button(dialog, 'Freeze now').click();
    await text(dialog, 'The server could not be reached');
  };
  const freezes = async () => (await ok(system.admin.get('/freezes'))).data;
  await button(page, 'Freeze').click();
  await freezeUnanswered();
  await freezeUnanswered();
  expect(await freezes()).toHaveLength(1);
  await button(dialog, 'Cancel').click();
  await page.getByRole('button', { name: 'Lift' }).click();
  await button(dialog, 'Lift freeze').click();
  await text(page, 'Nothing is frozen');

  await button(page, 'Freeze').click();
  await count();
  await button(dialog, 'Freeze now').click();
  await dialog.waitFor({ state: 'detached' });
  const made = await freezes();
  expect(made).toHaveLength(1);
  await ok(system.admin.delete(`/freezes/${made[0].id}`));
});

// Last, since it stops the system piece by piece.
test('the overview names who holds the backlog, and what has stopped', async () => {
  const workspace = await system.workspace({ policy: { retry_schedule: [3600], timeout_seconds: 30 } });
  const dead = await workspace.addEndpoint(await startReceiver(500), { events: ['a'], ordered: true });
  const slow = await workspace.addEndpoint(await startReceiver(hang), {
    events: ['b'],
    max_concurrency: 1,
    description: MARKUP,
  });
  await workspace.publishMany(14, (n) => ({ type: n < 5 ? 'a' : 'b' }));
  await until(async () => (await ok(workspace.get(dead.path))).failing_since);
  const page = await openConsole('/troubled');
  const troubled = [
    expect.stringMatching(new RegExp(`^${slow.url}.*Behind\\s+9\\s`, 's')),
    expect.stringMatching(new RegExp(`^${dead.url}.*Failing\\s+5\\s`, 's')),
  ];
  expect(await rows(page, 'Troubled endpoints', 2)).toEqual(troubled);
  await heading(page, '2 endpoints, with 14 pending in all');
  await link(page, 'Test').first().click({ trial: true });
  await expectAccessible(page);
  await link(page, 'Overview').click();
  await heading(page, 'Backlog');
  expect(await rows(page, 'Troubled endpoints', 2)).toEqual(troubled);

  const long = await addLongBacklog(system);
  await page.reload();
  await text(page, 'Only the front of the largest backlogs was counted');
  expect((await rows(page, 'Troubled endpoints', 3))[0]).toMatch(/Paused\s+[\d,]+\+/);
  await system.sql('DELETE FROM owed WHERE endpoint_id = $1', [long.endpoint.id]);

  const limitRedis = (bytes) => {
    const redis = new Redis(system.redis.url);
    return redis.config('SET', 'maxmemory', bytes).finally(() => redis.disconnect());
  };
  await limitRedis(1);
  await page.reload();
  await text(page, 'Redis is full');
  expect(await page.getByText('No worker is running').count()).toBe(0);
  await limitRedis(0);

  await Promise.all([system.processes.worker.stop('SIGKILL'), system.processes.janitor.stop()]);
  await page.reload();
  await text(page, 'No worker is running');
  await text(page, 'No janitor is running');
  expect(await page.getByRole('main').innerText()).toMatch(/Due now\s+[1-9]/);
  await expectAccessible(page);

  await system.redis.stop();
  await page.reload();
  await text(page, 'Redis does not answer');
  const job = await page.request.get(`${system.url}/admin/queues/job-of/${dead.id}/dlv_any`);
  expect([job.status(), await job.text()]).toEqual([503, expect.stringContaining('Redis does not answer')]);
});
