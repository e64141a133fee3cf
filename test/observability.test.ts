import { readFileSync } from 'node:fs';
import { ok } from './support/caller.ts';
import { hang, startReceiver } from './support/receiver.ts';
import { startSystem } from './support/system.ts';
import { until } from './support/until.ts';

const system = await startSystem({ HOOKLINE_METRICS_PORT: '0' }, ['api', 'worker', 'janitor']);
const { api, worker, janitor } = system.processes;
const scrape = async ({ metricsUrl }) => (await fetch(`${metricsUrl}/metrics`)).text();
const valueOf = (text, series) =>
  Number(
    text
      .split('\n')
      .find((line) => line.startsWith(`${series} `))
      ?.slice(series.length),
  );

async function backlog() {
  const text = await scrape(janitor);
  const states = ['due', 'retrying', 'held', 'paused'].map((state) => [
    state,
    valueOf(text, `hookline_backlog_deliveries{state="${state}"}`),
  ]);
  return { ...Object.fromEntries(states), oldest: valueOf(text, 'hookline_oldest_due_seconds') };
}

test('log lines join a request to its event and its delivery', async () => {
  const workspace = await system.workspace();
  const endpoint = await workspace.addEndpoint(await startReceiver());
  const { headers } = await workspace.post('/events', { type: 't', data: 1 });
  const [delivery] = await workspace.ended(endpoint);
  const { event_id } = await until(() => api.lines().find((line) => line.request_id === headers.get('request-id')));
  expect(await until(() => worker.lines().find((line) => line.event_id === event_id))).toMatchObject({
    delivery_id: delivery.id,
    status: 'delivered',
  });
  expect(valueOf(await scrape(api), 'hookline_events_published_total{result="new"}')).toBe(1);
  expect(valueOf(await scrape(worker), 'hookline_attempts_total{outcome="delivered"}')).toBe(1);
});

test('the metrics are those that the manual lists and the alert rules use, with no ids in them', async () => {
  const served = (await Promise.all([api, worker, janitor].map(scrape))).join('');
  const namesIn = (text) =>
    [...new Set(text.match(/hookline_\w+/g).map((name) => name.replace(/_(bucket|sum|count)$/, '')))].sort();
  expect(namesIn(served)).toEqual(namesIn(readFileSync('docs/running/observability.md', 'utf8')));
  // Those of the relay are checked in test/deploy/chart.test.ts.
  const alerted = namesIn(readFileSync('docs/alerts.yml', 'utf8')).filter((name) => !name.includes('_relay_'));
  expect(namesIn(served)).toEqual(expect.arrayContaining(alerted));
  expect(served).not.toMatch(/"(ep|ws)_/);
  for (const { metricsUrl } of [api, worker, janitor])
    for (const path of ['/healthz', '/readyz']) expect((await fetch(metricsUrl + path)).status).toBe(200);
});

test('the backlog is split by what it waits for', async () => {
  async function pending(count, answer, fields) {
    const workspace = await system.workspace({ policy: { timeout_seconds: 30 } });
    const endpoint = await workspace.addEndpoint(await startReceiver(answer), fields);
    await workspace.publishMany(count);
    return { workspace, endpoint };
  }
  await pending(2, 500);
  await pending(5, hang, { max_concurrency: 1 });
  await pending(1, hang);
  const { workspace, endpoint } = await pending(3, 500);
  await ok(workspace.patch(endpoint.path, { status: 'disabled' }));

  const measured = await until(() =>
    backlog().then((each) => each.retrying === 2 && each.paused === 3 && each.held > 0 && each),
  );
  expect(measured).toMatchObject({ due: 1, held: 5 });
  expect(measured.oldest).toBeGreaterThan(0);
});
