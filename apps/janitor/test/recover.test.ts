import { ok } from '../../../test/support/caller.ts';
import { DAY } from '../../../test/support/clocked-system.ts';
import { startReceiver } from '../../../test/support/receiver.ts';
import { chores, clock, setUp, system } from '../../../test/support/stage.ts';

describe('recover', () => {
  test('covers its time only, from when the endpoint was made, and brings retries forward', async () => {
    const workspace = await system.workspace({ policy: { retry_schedule: [DAY] } });
    const receiver = await startReceiver(500);
    await workspace.publish('t', 'before the endpoint');
    const endpoint = await workspace.addEndpoint(receiver, { events: ['t'], filter: { data: { $ne: 'filtered' } } });
    await workspace.publish('t', 'retrying');
    await workspace.attempted(endpoint);
    await ok(workspace.patch(endpoint.path, { status: 'disabled' }));
    for (const [type, data] of [
      ['t', 'missed'],
      ['t', 'filtered'],
      ['u', 'other type'],
    ])
      await workspace.publish(type, data);
    clock.advance(1);
    const { created_at: end } = await workspace.publish('t', 'too late');
    await ok(workspace.patch(endpoint.path, { status: 'enabled' }));
    receiver.answer = 200;
    expect(
      await ok(workspace.post(`${endpoint.path}/recover`, { since: '2020-01-01T01:00:00+01:00', until: end })),
    ).toMatchObject({ queued: 1 });
    await workspace.ended(endpoint, 2);
    expect(receiver.requests.map(({ json }) => json.data).sort()).toEqual(['missed', 'retrying', 'retrying']);
  });

  test('sends what has failed, and nothing that has arrived, though the log is purged', async () => {
    const { workspace, endpoint, receiver, send, recover } = await setUp({}, 200);
    await send(2);
    receiver.answer = 500;
    await send();
    clock.advance(8 * DAY);
    await chores('purge');
    expect(await recover()).toMatchObject({ queued: 1, skipped: 0 });
    await workspace.ended(endpoint);
  });
});
