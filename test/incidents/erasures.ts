import { ok } from '../support/caller.ts';
import { DAY } from '../support/clocked-system.ts';
import { startReceiver } from '../support/receiver.ts';
import { admin, chores, clock, system } from '../support/stage.ts';
import { dataAt, setUpFrozen } from './frozen.ts';

/** These tests share the system of `cancellations.test.ts`. */
export function testErasures() {
  async function tablesHolding(text) {
    const tables = await system.sql("SELECT tablename AS name FROM pg_tables WHERE schemaname = 'public'");
    const holding = [];
    for (const { name } of tables) {
      const rows = await system.sql(`SELECT FROM ${name} t WHERE t::text LIKE ANY($1) LIMIT 1`, [
        [`%${text}%`, `%${Buffer.from(text).toString('hex')}%`],
      ]);
      if (rows.length > 0) holding.push(name);
    }
    return holding.sort((a, b) => a.localeCompare(b));
  }

  test('leaves nothing of the resource in any table, and a repeated publish is still known', async () => {
    const workspace = await system.workspace({ policy: { retry_schedule: [DAY] } });
    const receiver = await startReceiver(({ body }, response) => {
      response.writeHead(500, { 'x-echo': body }).end(body);
    });
    const endpoint = await workspace.addEndpoint(receiver, { ordered: true });
    const keys = { resource_id: 'ada-17', ordering_key: 'ada-17', idempotency_key: 'ada-17:made' };
    const event = { type: 'user.made', data: { name: 'ada-17' }, ...keys };
    const receipt = await ok(workspace.post('/events', event));
    await workspace.attempted(endpoint);
    const kept = await workspace.publish('user.made', 'kept', { resource_id: 'bob' });
    expect(await tablesHolding('ada-17')).toEqual(['earlier_attempts', 'events', 'owed']);

    const headers = { 'workspace-id': workspace.id, 'idempotency-key': 'request-1' };
    const erasure = await ok(admin.post('/erasures', { resource_id: 'ada-17' }, headers));
    expect(erasure).toMatchObject({ status: 'done', erased: 1, cancelled: 1 });
    expect(await tablesHolding('ada-17')).toEqual([]);
    expect((await ok(workspace.get(`/events/${kept.id}`))).data).toBe('kept');
    expect(await workspace.post('/events', event)).toMatchObject({ status: 200, body: receipt });
    expect((await workspace.post('/events', { ...event, data: 1 })).status).toBe(409);
    expect((await admin.get(`/cancellations/${erasure.id}`)).status).toBe(404);
  });

  test('holds all that it covers from its answer on', async () => {
    const { workspace, receiver, endpoint, thaw } = await setUpFrozen();
    for (let more = 0; more < 9; more++) await workspace.addEndpoint(receiver);
    const events = await workspace.publishMany(200, () => ({ resource_id: 'many' }));
    await workspace.publish('t', 'other');
    const started = await ok(admin.post('/erasures', { workspace_id: workspace.id, resource_id: 'many' }));
    expect(started.status).toBe('running');
    expect((await workspace.post(`${endpoint.path}/events/${events.at(-1).id}/send`)).status).toBe(409);
    await thaw();
    await receiver.received(10);
    await chores('cancel');
    expect(dataAt(receiver)).toEqual(Array(10).fill('other'));
  });

  test('of many events runs in batches, and keeps to its workspace', async () => {
    const [workspace, other] = [await system.workspace(), await system.workspace()];
    await workspace.publishMany(2100, () => ({ resource_id: 'busy' }));
    const kept = await other.publish('t', 'kept', { resource_id: 'busy' });
    const started = await ok(admin.post('/erasures', { workspace_id: workspace.id, resource_id: 'busy' }));
    expect(started.status).toBe('running');
    await chores('cancel');
    expect(await ok(admin.get(`/erasures/${started.id}`))).toMatchObject({ status: 'done', erased: 2100 });
    expect((await ok(admin.get('/search?q=busy'))).data).toMatchObject([{ id: kept.id, data: 'kept' }]);
    expect((await admin.post('/erasures', { resource_id: 'busy' })).status).toBe(422);

    clock.advance(31 * DAY);
    // Its range goes first, and the record in that round or the next.
    await chores('expire', 'expire');
    expect((await admin.get(`/erasures/${started.id}`)).status).toBe(404);
  });
}
