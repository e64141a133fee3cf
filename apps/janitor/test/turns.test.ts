import { ok } from '../../../test/support/caller.ts';
import { DAY } from '../../../test/support/clocked-system.ts';
import { holdLock } from '../../../test/support/locks.ts';
import { until } from '../../../test/support/until.ts';
import { admin, chores, clock, mailServer, setUp, system } from '../../../test/support/stage.ts';

const KEY_OF = '(SELECT key FROM workspaces WHERE id = $1)';

test("one workspace's many emails do not come before another's one", async () => {
  const [many, one] = [await system.workspace(), await system.workspace()];
  for (const [{ id }, name, count, age] of [
    [many, 'many', 4, 60],
    [one, 'one', 1, 0],
  ])
    await system.sql(
      `INSERT INTO emails (id, workspace_key, recipient, subject, text, html, created_at, next_attempt_at)
       SELECT 'mail_' || $2 || n, ${KEY_OF}, $2 || '@example.com', 's', 't', 'h', $4, $4 FROM generate_series(1, $3::int) n`,
      [id, name, count, new Date(clock.now() - age * 1000)],
    );
  expect(await chores('mail')).toBe(5);
  expect(mailServer.mails.slice(0, 2).flatMap(({ to }) => to)).toContain('one@example.com');
});

test("a notice that cannot be published stops no other workspace's", async () => {
  const { send, endpoint } = await setUp();
  await send();
  await system.sql(`INSERT INTO notices (id, type, data) VALUES ('note_0', 'delivery.failed', 'no JSON')`);
  await expect(chores('alert', 'announce')).rejects.toThrow(/JSON/);
  const feed = await ok(admin.get(`/events?resource_id=${endpoint.id}`, { 'workspace-id': 'operator' }));
  expect(feed.data).toMatchObject([{ type: 'delivery.failed' }]);
  await system.sql('DELETE FROM notices');
});

test('a workspace is purged while the purge of another waits for a lock', async () => {
  const [locked, free] = [await setUp({}, 200), await setUp({}, 200)];
  for (const { send } of [locked, free]) await send();
  const kept = async ({ workspace, endpoint }) => (await workspace.deliveries(endpoint)).length;
  clock.advance(8 * DAY);
  const release = await holdLock(system, `SELECT pg_advisory_xact_lock(1, ${KEY_OF})`, [locked.workspace.id]);
  const purging = chores('purge');
  await until(async () => (await kept(free)) === 0);
  expect(await kept(locked)).toBe(1);
  await release();
  await purging;
  await chores('purge');
  expect(await kept(locked)).toBe(0);
});

test('a recovery with a filter reads large payloads over several steps, and misses none', async () => {
  const { workspace, endpoint, recover } = await setUp({}, 200);
  await ok(workspace.patch(endpoint.path, { status: 'disabled', filter: { 'data.wanted': true } }));
  await workspace.publishMany(7, (n) => ({ data: { wanted: n !== 5, text: 'x'.repeat(1_000_000) } }));
  await ok(workspace.patch(endpoint.path, { status: 'enabled' }));
  // Only after a change must the payloads be read.
  await ok(workspace.patch(endpoint.path, { events: ['*', 't'] }));
  const { id, queued } = await recover();
  expect(queued).toBe(4);
  await chores('recover');
  expect(await ok(workspace.get(`${endpoint.path}/recoveries/${id}`))).toMatchObject({ queued: 6 });
  await workspace.ended(endpoint, 6);
});
