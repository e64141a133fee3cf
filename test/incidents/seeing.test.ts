import { ok } from '../support/caller.ts';
import { DAY } from '../support/clocked-system.ts';
import { addLongBacklog } from '../support/long-backlog.ts';
import { runHookline } from '../support/process.ts';
import { hang, startReceiver } from '../support/receiver.ts';
import { admin, chores, clock, setUp, system } from '../support/stage.ts';
import { ADMIN_KEY, startSystem } from '../support/system.ts';
import { until } from '../support/until.ts';

test('usage is exact for each day, and outlasts purges and its workspace for 400 days', async () => {
  const { workspace, endpoint, receiver, send } = await setUp();
  const usage = async (query = '') => (await ok(admin.get(`/usage?workspace_id=${workspace.id}&${query}`))).data;
  const [failed] = await send(2);
  await chores('tally');
  for (let times = 0; times < 2; times++) await workspace.publish('t', {}, { idempotency_key: 'once' });
  await workspace.ended(endpoint, 3);
  clock.advance(DAY);
  receiver.answer = 200;
  await ok(workspace.post(`${endpoint.path}/deliveries/${failed.id}/redeliver`));
  await ok(workspace.post(`${endpoint.path}/test`));
  await workspace.ended(endpoint, 5);

  const days = [
    { workspace_id: workspace.id, day: '2030-01-01', events: 3, deliveries: 3, attempts: 3 },
    { workspace_id: workspace.id, day: '2030-01-02', events: 0, deliveries: 2, attempts: 2 },
  ];
  expect(await usage()).toEqual(days);
  expect([await usage('until=2030-01-02'), await usage('since=2030-01-02')]).toEqual([[days[0]], [days[1]]]);
  const other = await system.workspace();
  await other.publish();
  expect((await ok(admin.get('/usage', { 'workspace-id': workspace.id }))).data).toEqual(days);
  const sumOf = (name) => days.reduce((sum, day) => sum + day[name], 0);
  expect((await ok(admin.get(`/usage?workspace_id=${workspace.id}&limit=1&expand=totals`))).totals).toEqual({
    events: sumOf('events'),
    deliveries: sumOf('deliveries'),
    attempts: sumOf('attempts'),
  });
  const { schema } = (await ok(admin.get('~/openapi.json'))).paths['/api/v1/events'].get.responses[200].content[
    'application/json'
  ];
  expect(schema.properties.next_cursor.type).toBe('string');
  const { next_cursor } = await ok(admin.get(`/usage?workspace_id=${workspace.id}&limit=1`));
  expect(await usage(`cursor=${next_cursor}`)).toEqual([days[1]]);

  clock.advance(399 * DAY);
  await chores('tally', 'purge', 'expire');
  expect(await workspace.deliveries(endpoint)).toEqual([]);
  await ok(admin.delete(`/workspaces/${workspace.id}`));
  await chores('erase');
  expect(await usage()).toEqual(days);
  clock.advance(DAY);
  await chores('expire');
  expect(await usage()).toEqual([days[1]]);
});

test('deleting a workspace leaves past throughput as it was', async () => {
  const { workspace, send } = await setUp({}, 200);
  const delivered = async () => (await ok(admin.get('/stats/overview'))).throughput.delivered;
  await send(3);
  await until(async () => (await delivered()) === 3);
  await ok(admin.delete(`/workspaces/${workspace.id}`));
  await chores('erase');
  expect(await delivered()).toBe(3);
});

test('troubled endpoints come with their reasons, the largest backlog first, until they are well', async () => {
  const workspace = await system.workspace({ policy: { retry_schedule: [DAY] } });
  const [slow, broken] = [await startReceiver(hang), await startReceiver(500)];
  const add = async (type, count, receiver, settings = {}) => {
    const endpoint = await workspace.addEndpoint(receiver, { events: [type], ...settings });
    await workspace.publishMany(count, () => ({ type }));
    return endpoint;
  };
  const expected = [
    ['concurrency', 7, slow, { max_concurrency: 1 }],
    ['rate_limit', 6, slow, { rate_limit_per_second: 1 }],
    ['order', 5, slow, { ordered: true }],
    ['paused', 4, slow],
    ['failing', 1, broken],
  ];
  const endpoints = {};
  for (const row of expected) endpoints[row[0]] = await add(...row);
  await add('in-flight', 2, slow);
  await ok(workspace.patch(endpoints.paused.path, { status: 'disabled' }));
  const failed = await workspace.attempted(endpoints.failing);

  const troubled = async (query = '') => ok(admin.get(`/stats/troubled-endpoints?${query}`));
  const { data } = await troubled();
  expect(data).toMatchObject(
    expected.map(([reason, pending, { url }]) => ({
      workspace_id: workspace.id,
      endpoint_id: endpoints[reason].id,
      url,
      reason,
      pending,
      oldest_pending_at: failed.created_at,
    })),
  );
  expect(data.at(-1)).toMatchObject({ failing_since: failed.last_attempt_at, last_error: { code: 'http_status' } });
  expect((await troubled(`cursor=${(await troubled('limit=3')).next_cursor}`)).data).toEqual(data.slice(3));

  broken.answer = 200;
  await ok(workspace.post(`${endpoints.failing.path}/deliveries/${failed.id}/redeliver`));
  await workspace.ended(endpoints.failing);
  expect((await troubled()).data).toEqual(data.slice(0, -1));
  slow.server.close().closeAllConnections();
});

test('the overview shows a killed worker, a stopped janitor and a Redis that is away', async () => {
  const real = await startSystem({}, ['api', 'worker', 'janitor']);
  const overview = () => ok(real.admin.get('/stats/overview'));
  const workspace = await real.workspace();
  const receiver = await startReceiver(hang);
  await workspace.addEndpoint(receiver, { max_concurrency: 1 });
  await workspace.publishMany(5);
  await receiver.received();
  await until(async () => (await overview()).janitors === 1);
  expect(await overview()).toMatchObject({ workers: 1, redis: 'up', backlog: { due: 0, held: 5 } });

  await Promise.all([real.processes.worker.stop('SIGKILL'), real.processes.janitor.stop()]);
  await until(async () => (await overview()).workers === 0);
  expect(await overview()).toMatchObject({ janitors: 0, backlog: { due: 5, held: 0 } });

  await real.redis.stop();
  await until(async () => (await overview()).redis === 'down');
  expect(await overview()).toMatchObject({ workers: null, backlog: { due: 5 } });
});

test('a gauge and the command line say when a backlog was not counted to its end', async () => {
  const real = await startSystem({ HOOKLINE_METRICS_PORT: '0' }, ['api', 'worker', 'janitor']);
  const scrape = async () => (await fetch(`${real.processes.janitor.metricsUrl}/metrics`)).text();
  expect(await scrape()).toContain('\nhookline_backlog_capped 0');
  const { endpoint } = await addLongBacklog(real);
  await until(async () => (await scrape()).includes('\nhookline_backlog_capped 1'));
  const { stdout } = await runHookline(['troubled', '--url', real.url, '--key', ADMIN_KEY]);
  expect(stdout).toMatch(new RegExp(`${endpoint.id} +paused +\\d{5}\\+ `));
});
