import { ok } from '../support/caller.ts';
import { startClockedSystem } from '../support/clocked-system.ts';
import { startReceiver } from '../support/receiver.ts';

const system = await startClockedSystem();
const { admin, sql, clock, chores } = system;
const BACKLOG = 200_000;
const [workspace, receiver] = [await system.workspace(), await startReceiver()];
const endpoint = await workspace.addEndpoint(receiver);
await ok(workspace.patch(endpoint.path, { status: 'disabled' }));
await workspace.publishMany(20, () => ({ type: 'missed' }));
await ok(workspace.patch(endpoint.path, { status: 'enabled' }));
await chores('wake');
const quiet = [];
for (let n = 0; n < 10; n++) {
  quiet.push(await system.workspace());
  for (let m = 0; m < 10; m++) await quiet[n].addEndpoint(receiver);
}
// Frozen retries, all overdue. They need no events, as none is sent.
await ok(admin.post('/freezes', { workspace_id: workspace.id, events: ['frozen'] }));
await sql(
  `INSERT INTO owed (event_id, endpoint_id, workspace_key, event_sequence, event_type, data_bytes, state, standing, id, origin,
                     due_at, attempt_count, place)
   SELECT 'evt_' || n, e.id, workspace_key, 1000 + n, 'frozen', 2, 'pending', 'owed', lpad(n::text, 32, '0')::uuid, 'publish',
          $2::timestamptz - interval '1 day' + n * interval '1 millisecond', 1, n
   FROM endpoints e, generate_series(1, ${BACKLOG}) n WHERE e.id = $1`,
  [endpoint.id, clock.now()],
);
await sql('ANALYZE');

/** How many index entries of `owed` the work reads. Closing a session makes it report its counts. */
async function entriesRead(work) {
  async function total() {
    const others = `FROM pg_stat_activity WHERE datname = current_database() AND application_name <> '' AND pid <> pg_backend_pid()`;
    await sql(`SELECT pg_terminate_backend(pid, 5000) ${others}`);
    return Number((await sql(`SELECT sum(idx_tup_read) FROM pg_stat_user_indexes WHERE relname = 'owed'`))[0].sum);
  }
  const before = await total();
  const { status } = await work();
  const read = (await total()) - before;
  return { status, read };
}

test("a cancellation does not read another workspace's backlog", async () => {
  const { status, read } = await entriesRead(() =>
    admin.post('/cancellations', { workspace_id: quiet[0].id, events: ['wrong'], since: '2020-01-01' }),
  );
  expect([status, read < 1000]).toEqual([202, true]);
});

test('a cancellation in all workspaces is answered beside one large backlog', async () => {
  for (const each of quiet) {
    for (const { id } of (await ok(each.get('/webhook-endpoints'))).data)
      await ok(each.patch(`/webhook-endpoints/${id}`, { events: ['other'] }));
    await each.publish('wrong');
  }
  const { status, read } = await entriesRead(() =>
    admin.post('/cancellations', { events: ['wrong'], since: '2020-01-01' }),
  );
  expect([status, read < 1000]).toEqual([202, true]);
});

test("a paced recovery's step does not read every frozen retry", async () => {
  const { status, read } = await entriesRead(() =>
    workspace.post(`${endpoint.path}/recover`, { since: '2020-01-01', events: ['missed'], rate_per_second: 1 }),
  );
  expect([status, read < BACKLOG / 4]).toEqual([202, true]);
});
