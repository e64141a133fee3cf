// What a bystander gets while another workspace is publishing. Each export is a scenario of `npm run bench`.
import { setTimeout as pause } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import pg from 'pg';
import { ok } from '../../test/support/caller.ts';
import { ADMIN_KEY } from '../../test/support/system.ts';
import { reportBystander, startWithBystander } from '../bystander.ts';
import { batchOf, filler, post, repeat, startSink } from '../traffic.ts';

const MIB = 2 ** 20;
const event = (data, type = 'thing.happened') => `{"type":"${type}","data":${data}}`;

/** With 20 endpoints, each of which has a filter of its own. */
async function addFiltering(target, filterOf) {
  const workspace = await target.addWorkspace([]);
  const { url } = await startSink();
  for (let n = 0; n < 20; n++)
    await ok(workspace.post('/webhook-endpoints', `{"url":"${url}","events":["*"],"filter":${filterOf(n)}}`));
  return workspace;
}

/** Each condition holds but the last, so all are looked at. */
export async function repeatedConditions(servers) {
  const target = await startWithBystander(servers);
  const workspace = await addFiltering(target, (n) => `{${'"data.a":{"$ne":1},'.repeat(860)}"data.b":${n}}`);
  const body = event(`{"a":"${'1'.repeat(1_000_000)}"}`);
  await reportBystander(target, [{ workspace, path: '/events', body, events: 1, connections: 4 }]);
}

const filtersOn = (data) => async (servers) => {
  const target = await startWithBystander(servers);
  const workspace = await addFiltering(target, () => '{"data.items.0":2}');
  const body = `{"events":[${Array(15).fill(event(data)).join()}]}`;
  await reportBystander(target, [{ workspace, path: '/events/batch', body, events: 15, connections: 2 }]);
};

export const filtersOnLargeArrays = filtersOn(`{"items":[${'1,'.repeat(500_000)}1]}`);
/** As Python's `json.dumps` writes keys that are not ASCII. */
export const filtersOnEscapedKeys = filtersOn(
  `{${Array.from({ length: 65_000 }, (_, n) => `"\\u00e9${n}":1`).join()}}`,
);

/** The lock stands for any long transaction on the workspace. */
export async function lockedCounter(servers) {
  const target = await startWithBystander(servers);
  const workspace = await target.addWorkspace([(await startSink()).url]);
  async function meanwhile() {
    const client = new pg.Client(target.system.env.DATABASE_URL);
    await client.connect();
    await client.query('BEGIN');
    await client.query(
      'SELECT FROM workspace_counters WHERE workspace_key = (SELECT key FROM workspaces WHERE id = $1) FOR UPDATE',
      [workspace.id],
    );
    await pause(9000);
    await client.end();
  }
  await reportBystander(target, [{ workspace, path: '/events', body: event(1), events: 1, connections: 64 }], {
    meanwhile,
  });
}

export async function orderingABacklog(servers) {
  const target = await startWithBystander(servers);
  const workspace = await target.addWorkspace([(await startSink()).url], { rate_limit_per_second: 1 });
  const batch = batchOf(1000, '1');
  await repeat(400, 2, () => post(target, workspace.key, '/events/batch', batch));
  const meanwhile = () => ok(workspace.patch(workspace.endpoints[0].path, { ordered: true }));
  await reportBystander(target, [{ workspace, path: '/events', body: event(1), events: 1, connections: 4 }], {
    meanwhile,
  });
}

const batchesAtFanOut20 =
  (events, connections, bystander = {}) =>
  async (servers) => {
    const target = await startWithBystander(servers, bystander);
    const workspace = await target.addWorkspace(Array(20).fill((await startSink()).url));
    await reportBystander(target, [{ workspace, path: '/events/batch', body: batchOf(events), events, connections }]);
  };

export const manySmallBatches = batchesAtFanOut20(30, 128);
export const manyFullBatches = batchesAtFanOut20(1000, 64);
export const fullBatchesBesideLargeEvents = batchesAtFanOut20(1000, 64, {
  perSecond: 10,
  fields: JSON.stringify(filler(100_000)),
});

/** Each of a batch's 20,000 deliveries carries the longest ordering key, made of what JSON and SQL arrays escape. */
export async function quotedKeys(servers) {
  const target = await startWithBystander(servers);
  const workspace = await target.addWorkspace(Array(20).fill((await startSink()).url), { ordered: true });
  const event = { type: 'a.b', data: { sent: 0 }, ordering_key: '"\\\u0001'.repeat(85) };
  const body = JSON.stringify({ events: Array(1000).fill(event) });
  await reportBystander(target, [{ workspace, path: '/events/batch', body, events: 1000, connections: 8 }]);
}

const largeBatchesOf = (workspaceCount) => async (servers) => {
  const target = await startWithBystander(servers);
  const load = { path: '/events/batch', body: batchOf(15, JSON.stringify(filler(1_000_000))), events: 15 };
  const loads = [];
  while (loads.length < workspaceCount)
    loads.push({ ...load, workspace: await target.addWorkspace([]), connections: 64 / workspaceCount });
  await reportBystander(target, loads);
};

export const largeBatches = largeBatchesOf(1);
export const largeBatchesOfMany = largeBatchesOf(8);

export async function denseBodies(servers) {
  const target = await startWithBystander(servers);
  const workspace = await target.addWorkspace([]);
  const bodies = ['['.repeat(8e6) + ']'.repeat(8e6), `{"events":[${'{},'.repeat(5 * MIB)}{}]}`];
  bodies.push(`{"events":[${event(`[${'{},'.repeat(5 * MIB)}{}]`)}]}`);
  await reportBystander(
    target,
    bodies.map((body) => ({ workspace, path: '/events/batch', body, connections: 2 })),
  );
}

/** The bystander's events have a schema too. */
export async function backtrackingPattern(servers) {
  const target = await startWithBystander(servers);
  const schema = { properties: { name: { pattern: '^(a+)+$' } } };
  await ok(target.system.admin.put('/event-types/thing.happened', { description: '', schema }));
  const body = event(`{"name":"${'a'.repeat(60)}!"}`);
  await reportBystander(target, [{ workspace: await target.addWorkspace([]), path: '/events', body, connections: 2 }]);
}

export async function wrongKeys(servers) {
  const loads = Array.from({ length: 256 }, (_, n) => ({ key: `wrong-${n}`, path: '/events', body: event(1) }));
  await reportBystander(await startWithBystander(servers), loads);
}

/** As a streaming JSON encoder sends them, and as a few kilobytes that inflate to the limit. */
export async function tinyChunksAndGzip(servers) {
  const target = await startWithBystander(servers);
  const body = event(JSON.stringify(filler(100_000)));
  const batch = gzipSync(
    `{"events":[${Array(15)
      .fill(event(`"${'x'.repeat(1_000_000)}"`))
      .join()}]}`,
  );
  await reportBystander(target, [
    { workspace: await target.addWorkspace([]), path: '/events', body, chunkBytes: 2, events: 1, connections: 16 },
    {
      workspace: await target.addWorkspace([]),
      path: '/events/batch',
      body: batch,
      headers: { 'content-encoding': 'gzip' },
      events: 15,
      connections: 64,
    },
  ]);
}

/** Four workspaces have filters of the largest size, and change them while their batches are being matched. */
export async function largestFilters(servers) {
  const target = await startWithBystander(servers);
  const loads = [];
  await repeat(4, 1, async () => {
    const workspace = await addFiltering(target, (n) => `{"data.sent":{"$in":[${'0,'.repeat(8000)}-${n}]}}`);
    const [{ id }] = (await ok(workspace.get('/webhook-endpoints'))).data;
    loads.push(
      { workspace, path: '/events/batch', body: batchOf(100, '1'), events: 100, connections: 2 },
      { workspace, method: 'PATCH', path: `/webhook-endpoints/${id}`, body: '{"description":"changed"}' },
    );
  });
  await reportBystander(target, loads);
}

/** Each batch would make half a million deliveries. */
export async function manyEndpoints(servers) {
  const target = await startWithBystander(servers);
  const workspace = await target.addWorkspace([], {}, { max_endpoints: 500 });
  const [{ url }, admin] = [await startSink(), target.system.as(ADMIN_KEY, { 'workspace-id': workspace.id })];
  await repeat(500, 1, () => ok(admin.post('/webhook-endpoints', { url, events: ['*'] })));
  await reportBystander(target, [
    { workspace, path: '/events/batch', body: batchOf(1000, '1'), events: 1000, connections: 4 },
  ]);
}

/** Eight workspaces send tests and redeliver as fast as they may. */
export async function testsAndRedeliveries(servers) {
  const target = await startWithBystander(servers);
  const loads = [];
  for (const workspace of target.workspaces.slice(0, 8)) {
    const [{ path }] = workspace.endpoints;
    const [{ id }] = (await ok(workspace.get(`${path}/deliveries?limit=1`))).data;
    for (const action of ['test', `deliveries/${id}/redeliver`])
      loads.push({ workspace, path: `${path}/${action}`, body: '{}', connections: 16 });
  }
  await reportBystander(target, loads);
}
