import { ok } from '../support/caller.ts';
import { startReceiver } from '../support/receiver.ts';
import { until } from '../support/until.ts';
import { BUILDS, installRelease } from '../upgrade/release.ts';

const SINCE = { since: '2020-01-01' };
const programOf = (wanted) => BUILDS.find(({ version }) => version === wanted).program;

async function upgrade({ next, migrate }, running, workspace) {
  await running.stop();
  expect(await migrate()).toMatchObject({ code: 0 });
  await next.run('api');
  return next.as(workspace.key);
}

test('what 0.2.0 has cancelled stays so, though its log has been purged', async () => {
  const installation = await installRelease(programOf('0.2.0'));
  const { old } = installation;
  const running = await old.run('start');
  const receiver = await startReceiver();
  const policy = { delivery_retention_seconds: 1 };
  const [filtered, plain] = [await old.workspace({ policy }), await old.workspace({ policy })];
  const endpoints = [
    await filtered.addEndpoint(receiver, { filter: { 'data.n': 1 } }),
    await plain.addEndpoint(receiver),
  ];
  await ok(old.admin.post('/freezes', { events: ['wrong'] }));
  await filtered.publish('wrong', { n: 1 });
  const event = await plain.publish('wrong');
  await plain.publish('good');
  await receiver.received();
  await ok(old.admin.post('/cancellations', { events: ['wrong'] }));
  await until(async () => (await old.sql('SELECT FROM deliveries')).length === 0);
  expect(await ok(filtered.post(`${endpoints[0].path}/recover/preview`, SINCE))).toMatchObject({ count: 0 });

  const caller = await upgrade(installation, running, filtered);
  const other = installation.next.as(plain.key);
  expect({
    recovered: (await ok(caller.post(`${endpoints[0].path}/recover/preview`, SINCE))).count,
    cancelled: (await ok(other.get(`/events/${event.id}`))).cancelled,
    send: (await other.post(`${endpoints[1].path}/events/${event.id}/send`)).status,
  }).toEqual({ recovered: 0, cancelled: true, send: 409 });
});
