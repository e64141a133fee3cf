import { createDuties } from '@hookline/janitor';
import { ok } from '../support/caller.ts';
import { runHookline } from '../support/process.ts';
import { startReceiver } from '../support/receiver.ts';
import { prepareSystem } from '../support/system.ts';
import { until } from '../support/until.ts';

const EVENTS = 100;

/** Runs `hookline start`, which migrates. */
export async function startOn(DATABASE_URL, settings = {}) {
  const system = await prepareSystem({ DATABASE_URL, HOOKLINE_METRICS_PORT: '0', ...settings });
  return Object.assign(system, { running: await system.run('start') });
}

/** The rounds of each chore that have ended so. */
export async function choreRounds({ running }, result) {
  const text = await (await fetch(new URL('/metrics', running.metricsUrl))).text();
  const lines = text.matchAll(
    new RegExp(`^hookline_chore_runs_total\\{chore="(.+)",result="${result}"\\} (\\d+)`, 'gm'),
  );
  return Object.fromEntries([...lines].map(([, chore, count]) => [chore, Number(count)]));
}

/** Publishes side by side, retries, redelivers and reads, and sees every chore succeed. */
export async function expectMainFlow(system) {
  const startedAt = Date.now();
  const workspace = await system.workspace({ policy: { retry_schedule: [1] } });
  const receiver = await startReceiver(() => (receiver.requests.length === 1 ? 500 : 200));
  const endpoint = await workspace.addEndpoint(receiver);
  const publish = (n) => workspace.publish('thing.happened', { n, text: 'é \\ 🙂' }, { idempotency_key: `key ${n}` });
  const receipts = await Promise.all(Array.from({ length: EVENTS }, (_, n) => publish(n)));
  const log = await workspace.ended(endpoint, EVENTS);

  expect(log.map(({ status }) => status)).toEqual(Array(EVENTS).fill('delivered'));
  expect(receiver.requests).toHaveLength(EVENTS + 1);
  expect(new Set(receiver.requests.map(({ json }) => json.id))).toEqual(new Set(receipts.map(({ id }) => id)));
  expect(receiver.requests[0].json.data.text).toBe('é \\ 🙂');
  expect((await publish(0)).id).toBe(receipts[0].id);
  // The endpoint is read through Prisma, and the log through our own SQL.
  for (const { created_at } of [await ok(workspace.get(endpoint.path)), log[0]]) {
    expect(Date.parse(created_at)).toBeGreaterThanOrEqual(startedAt);
    expect(Date.parse(created_at)).toBeLessThanOrEqual(Date.now());
  }
  await ok(workspace.post(`${endpoint.path}/deliveries/${log[0].id}/redeliver`));
  await workspace.ended(endpoint, EVENTS + 1);

  await until(async () => Object.keys(await choreRounds(system, 'ok')).length === Object.keys(createDuties()).length);
  expect(await choreRounds(system, 'failed')).toEqual({});
  expect((await system.as().get('~/readyz')).status).toBe(200);
}

/** What `hookline doctor` says of Postgres. */
export async function askDoctor(env, name = 'Postgres') {
  const { stdout } = await runHookline(['doctor', '--json'], { env });
  const findings = stdout.trim().split('\n');
  return findings.map((line) => JSON.parse(line)).find(({ check }) => check === name);
}

/** `start` and a service stop with one sentence, and `doctor` says the same. */
export async function expectRefusal(settings, pattern) {
  const { env } = await prepareSystem(settings);
  const [finding, ...runs] = await Promise.all([
    askDoctor(env),
    ...['start', 'worker'].map((command) => runHookline([command], { env })),
  ]);
  expect(finding).toMatchObject({ status: 'fail', detail: expect.stringMatching(pattern) });
  for (const { code, stderr } of runs) {
    expect(code).toBe(1);
    expect(stderr.trim().split('\n')).toEqual([expect.stringContaining(finding.detail)]);
  }
}
