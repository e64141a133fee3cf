import { measurePurgeLag } from '@hookline/core/retention';
import { ok } from '../../../test/support/caller.ts';
import { DAY } from '../../../test/support/clocked-system.ts';
import { admin, chores, clock, MOMENT, setUp, system } from '../../../test/support/stage.ts';

describe('purge', () => {
  test('deliveries go after 7 days and events after 90, and an old cursor is then 410', async () => {
    const { workspace, endpoint, send } = await setUp({}, 200);
    await send(2);
    const [behind, current] = [await ok(workspace.get('/events?limit=1')), await ok(workspace.get('/events'))];
    const keptAfter = async (seconds) => {
      clock.advance(seconds);
      await chores('purge');
      return [(await workspace.deliveries(endpoint)).length, (await ok(workspace.get('/events'))).data.length];
    };
    expect([
      await keptAfter(7 * DAY - MOMENT),
      await keptAfter(MOMENT),
      await keptAfter(83 * DAY - MOMENT),
      await keptAfter(MOMENT),
    ]).toEqual([
      [2, 2],
      [0, 2],
      [0, 2],
      [0, 0],
    ]);
    await workspace.publish();
    expect(await workspace.get(`/events?cursor=${behind.next_cursor}`)).toMatchObject({
      status: 410,
      body: { error: { code: 'CURSOR_EXPIRED' } },
    });
    expect((await ok(workspace.get(`/events?cursor=${current.next_cursor}`))).data).toMatchObject([{ sequence: 3 }]);
  });

  test('its lag is the time since a retention ended, and 0 once it has caught up', async () => {
    // What the test before has left.
    clock.advance(100 * DAY);
    await chores('purge');
    await (await setUp({}, 200)).send();
    const lagsAfter = async (seconds) => {
      clock.advance(seconds);
      const before = await measurePurgeLag(system.context);
      await chores('purge');
      return [before, await measurePurgeLag(system.context)];
    };
    expect([await lagsAfter(6 * DAY), await lagsAfter(DAY + 500), await lagsAfter(83 * DAY + 200)]).toEqual([
      [0, 0],
      [500, 0],
      [700, 0],
    ]);
  });

  test('a pending delivery and its event stay, and go once it has ended', async () => {
    const { workspace, endpoint, receiver } = await setUp({ retry_schedule: [200 * DAY] });
    const event = await workspace.publish();
    await workspace.attempted(endpoint);
    clock.advance(300 * DAY);
    await chores('purge');
    receiver.answer = 200;
    await system.wakeDue();
    expect(await workspace.ended(endpoint)).toMatchObject([{ status: 'delivered' }]);
    clock.advance(7 * DAY);
    await chores('purge');
    expect((await workspace.get(`/events/${event.id}`)).status).toBe(404);
  });

  test('a deleted workspace is erased whole', async () => {
    const { workspace, endpoint, send } = await setUp();
    const [delivery] = await send();
    await ok(admin.delete(`/workspaces/${workspace.id}`));
    await chores('wake', 'erase');
    // Usage and the audit log outlive their workspace.
    const tables = await system.sql(
      `SELECT tablename FROM pg_tables WHERE schemaname = 'public' AND tablename !~ '^(usage|audit)_'`,
    );
    for (const { tablename } of tables) {
      expect([
        tablename,
        await system.sql(`SELECT * FROM ${tablename} t WHERE t::text ~ $1`, [
          [workspace.id, endpoint.id, delivery.id, delivery.event_id].join('|'),
        ]),
      ]).toEqual([tablename, []]);
    }
  });
});
