import { exposeEmailMetrics } from '@hookline/core/notices';
import { freePort } from '../../cli/src/servers/free-port.ts';
import { ok } from '../../../test/support/caller.ts';
import { DAY, HOUR } from '../../../test/support/clocked-system.ts';
import { startMailServer } from '../../../test/support/mail-server.ts';
import { startReceiver } from '../../../test/support/receiver.ts';
import { until } from '../../../test/support/until.ts';
import { admin, chores, clock, mailServer, MOMENT, setUp, system } from '../../../test/support/stage.ts';

describe('alert', () => {
  test('five failures within 7 days send one email, and no other in that window', async () => {
    const { endpoint, receiver, send, mails, announced } = await setUp({ disable_after_seconds: null }, 500, {
      name: '<img onerror=x>\r\nBcc: a@example.com',
    });
    await send();
    clock.advance(7 * DAY);
    await send(4);
    expect(await mails()).toEqual([]);
    await send();
    const [mail] = await mails();
    const [text, html] = mail.text.split('Content-Type: text/html');
    for (const part of [text, html])
      for (const fact of [endpoint.id, `127.0.0.1:${receiver.port}`, 'answered 500', '/recover'])
        expect(part).toContain(fact);
    expect([html.includes('<img'), /^Bcc/m.test(mail.text), mail.to.length]).toEqual([false, false, 1]);

    clock.advance(7 * DAY - MOMENT);
    await send(5);
    expect(await mails()).toHaveLength(1);
    clock.advance(MOMENT);
    await send();
    expect(await mails()).toHaveLength(2);
    const types = (await announced()).map(({ type }) => type);
    expect(['delivery.failed', 'endpoint.failing'].map((type) => types.filter((each) => each === type).length)).toEqual(
      [12, 2],
    );
  });

  test("the operator's own failures raise no event", async () => {
    await chores('alert', 'announce');
    await ok(admin.patch('/workspaces/operator', { policy: { retry_schedule: [], alert_after_failures: 1 } }));
    const operator = system.as(system.env.HOOKLINE_ADMIN_KEY, { 'workspace-id': 'operator' });
    const receiver = await startReceiver(500);
    const { id } = await ok(operator.post('/webhook-endpoints', { url: receiver.url, events: ['*'] }));
    const { send, announced } = await setUp();
    const [failed] = await send();
    await announced();
    expect((await receiver.received())[0].json).toMatchObject({
      type: 'delivery.failed',
      data: { delivery_id: failed.id, last_error: { code: 'http_status' } },
    });
    await until(
      async () => (await ok(operator.get(`/webhook-endpoints/${id}/deliveries?status=failed`))).data.length === 1,
    );
    await chores('alert');
    expect(await chores('announce')).toBe(0);
    await ok(operator.delete(`/webhook-endpoints/${id}`));
  });
});

describe('disable', () => {
  test('after 3 days of nothing but failure: one email, one event, and pending deliveries fail', async () => {
    const { workspace, endpoint, receiver, read, mails, announced, recover } = await setUp({
      retry_schedule: [30 * DAY],
    });
    const fail = async () => (await workspace.publish(), workspace.attempted(endpoint));
    await fail();
    clock.advance(3 * DAY - MOMENT);
    await fail();
    clock.advance(HOUR);
    expect(await mails()).toEqual([]);
    clock.advance(MOMENT - HOUR);
    await fail();
    await Promise.all([chores('disable'), chores('disable')]);
    await Promise.all([chores('mail'), chores('mail')]);
    expect(await read()).toMatchObject({
      status: 'disabled',
      disabled_reason: 'failing',
      disabled_at: clock.now().toISOString(),
    });
    expect(await mails()).toMatchObject([{ text: expect.stringContaining('has been disabled') }]);
    expect(await announced()).toMatchObject([
      { type: 'endpoint.disabled', data: { workspace_id: workspace.id, reason: 'failing' } },
    ]);
    expect(await workspace.deliveries(endpoint)).toMatchObject(
      Array(3).fill({ status: 'failed', last_error: { code: 'endpoint_disabled' } }),
    );

    await workspace.publish();
    receiver.answer = 200;
    expect(await ok(workspace.patch(endpoint.path, { status: 'enabled' }))).toMatchObject({
      disabled_reason: null,
      failing_since: null,
    });
    expect(await recover()).toMatchObject({ status: 'done', queued: 4, skipped: 0 });
    expect(
      (await workspace.ended(endpoint, 7)).filter(
        ({ status, origin }) => status === 'delivered' && origin === 'recover',
      ),
    ).toHaveLength(4);
  });

  test('a success starts the count again', async () => {
    const { receiver, send, read } = await setUp();
    for (const status of [500, 200, 500, 500]) {
      receiver.answer = status;
      await send();
      clock.advance(2 * DAY);
    }
    await chores('disable');
    expect((await read()).status).toBe('enabled');
  });

  test.each([
    ['standard', 'gone'],
    ['combined', null],
  ])('410 under %s gives the reason %s', async (preset, reason) => {
    const { send, read } = await setUp({}, 410, { preset });
    await send();
    await until(async () => (await read()).disabled_reason === reason);
    expect((await read()).last_error.message).toContain('410');
  });
});

describe('mail', () => {
  beforeAll(() => exposeEmailMetrics(system.context));
  const metric = async (name, label) =>
    (await system.context.metrics.getSingleMetric(name).get()).values.find(({ labels }) =>
      Object.values(labels).includes(label),
    ).value;

  test('is kept until a mail server that is down takes it', async () => {
    await chores('alert', 'disable', 'mail');
    const port = await freePort();
    system.context.settings.SMTP_URL = `smtp://127.0.0.1:${port}`;
    const { send, mails } = await setUp({ alert_after_failures: 1 });
    await send();
    await mails();
    const late = await startMailServer(port);
    for (const seconds of [10, HOUR]) {
      clock.advance(seconds);
      await chores('mail');
    }
    system.context.settings.SMTP_URL = mailServer.url;
    expect(late.mails).toHaveLength(1);
  });

  test.each([
    ['within a minute', 59, 1],
    ['for 7 days', 7 * DAY - MOMENT, 1],
    ['no longer', 7 * DAY, 0],
  ])('is kept while SMTP_URL is not set, shown as unsent, and tried again %s', async (_, seconds, sent) => {
    const { send, mails } = await setUp({ alert_after_failures: 1 });
    system.context.settings.SMTP_URL = undefined;
    await send();
    await chores('alert');
    // Time that passes before the first try counts for nothing.
    clock.advance(8 * DAY);
    await mails();
    system.context.settings.SMTP_URL = mailServer.url;
    expect(await metric('hookline_unsent_emails', 'failing')).toBe(1);
    clock.advance(seconds);
    expect(await mails()).toHaveLength(sent);
    expect(await metric('hookline_unsent_emails', 'failing')).toBe(0);
    expect(await metric('hookline_emails_total', 'expired')).toBe(1 - sent);
  });

  test.each([
    ['onRcptTo', 550, '5.1.1 <sender@example.com>: Recipient address rejected', 'refused'],
    ['onRcptTo', 550, 'No such user here', 'refused'],
    ['onRcptTo', 553, '5.7.1 <hookline@localhost>: Sender address rejected: not owned by user', 'put_off'],
    ['onRcptTo', 550, '5.1.0 <hookline@localhost>: Sender address rejected: User unknown', 'put_off'],
    ['onRcptTo', 554, '5.7.1 <owner@example.com>: Relay access denied', 'put_off'],
    ['onRcptTo', 550, 'relay not permitted', 'put_off'],
    ['onRcptTo', 450, '4.1.1 User unknown', 'put_off'],
    ['onRcptTo', 530, 'Authentication required', 'put_off'],
    ['onData', 550, 'The from address does not match a verified Sender Identity', 'put_off'],
    ['onMailFrom', 550, 'No such user here', 'put_off'],
  ])('that %s answers with %i %s is %s', async (step, responseCode, words, result) => {
    const counted = () => metric('hookline_emails_total', result);
    const expectedTries = result === 'refused' ? 1 : 2;
    const { send, mails } = await setUp({ alert_after_failures: 1 });
    const before = await counted();
    let tries = 0;
    const refusing = await startMailServer(0, {
      [step](what, _session, done) {
        tries++;
        what.resume?.();
        done(Object.assign(new Error(words), { responseCode }));
      },
    });
    system.context.settings.SMTP_URL = refusing.url;
    await send();
    await mails();
    clock.advance(HOUR);
    await chores('mail');
    system.context.settings.SMTP_URL = mailServer.url;
    clock.advance(HOUR);
    expect(await mails()).toHaveLength(result === 'refused' ? 0 : 1);
    expect([tries, (await counted()) - before]).toEqual([expectedTries, expectedTries]);
  });

  test('a workspace gets 50 a day, and the rest later', async () => {
    const { workspace, receiver, mails } = await setUp({ alert_after_failures: 1, max_endpoints: 60 });
    for (let made = 0; made < 51; made++) await workspace.addEndpoint(receiver);
    const { id } = await workspace.publish();
    await until(async () =>
      (await ok(workspace.get(`/events/${id}/deliveries?limit=99`))).data.every(({ status }) => status === 'failed'),
    );
    expect(await mails()).toHaveLength(50);
    clock.advance(DAY - MOMENT);
    expect(await mails()).toHaveLength(50);
    clock.advance(MOMENT);
    expect(await mails()).toHaveLength(52);
  });
});
