// How a worker's turns at the event loop fit with its statements.
import { Sender } from '@hookline/egress';
import { jest } from '@jest/globals';
import { Claims } from '../../packages/core/src/sending/claims.ts';
import { ok } from '../support/caller.ts';
import { onCleanUp } from '../support/clean-up.ts';
import { startClockedSystem } from '../support/clocked-system.ts';
import { holdLock, waitingForLocks } from '../support/locks.ts';
import { startReceiver } from '../support/receiver.ts';
import { until } from '../support/until.ts';

const system = await startClockedSystem();

afterEach(() => jest.restoreAllMocks());

test('an attempt that waits to be recorded has left its socket to the next, which books no connection', async () => {
  const [workspace, receiver] = [await system.workspace(), await startReceiver()];
  const endpoint = await workspace.addEndpoint(receiver);
  const awaitTurn = jest.spyOn(Sender.prototype, 'awaitTurn');
  const answer = receiver.holdAnswers();
  await workspace.publish();
  await receiver.received();
  const release = await holdLock(system, 'SELECT FROM owed WHERE endpoint_id = $1 FOR UPDATE', [endpoint.id]);
  answer();
  await waitingForLocks(system, 1);
  await workspace.publish();
  await receiver.received(2).finally(release);

  const [first, second] = await Promise.all(awaitTurn.mock.results.map(({ value }) => value));
  expect(first.bookedMs).toBeGreaterThan(0.5);
  expect(second.bookedMs).toBeLessThan(0.5);
});

test.each([
  ['that find a socket', 0.03, 1000, 256],
  ['that need a costly handshake', 16, 1000, 4],
  ['with large payloads', 2, 1_000_000, 4],
])('of 512 deliveries %s, those that are read again together are as many as may start at once', async (...row) => {
  const [, bookedMs, dataBytes, most] = row;
  const db = { ...system.context.db, rows: jest.fn(system.context.db.rows) };
  const claims = new Claims({ ...system.context, db }, new AbortController().signal);
  const delivery = { id: `dlv_${'0'.repeat(28)}`, workspaceKey: 1, dataBytes };
  await Promise.all(Array.from({ length: 512 }, () => claims.retake(delivery, bookedMs))).finally(() => claims.close());
  expect(db.rows).toHaveBeenCalledTimes(512 / most);
});

test('a claim that could not be given up during an erasure does not keep the erased delivery pending', async () => {
  const workspace = await system.workspace({ policy: { retry_schedule: [3600] } });
  const endpoint = await workspace.addEndpoint(await startReceiver(500));
  const event = await workspace.publish();
  const { id } = await until(async () =>
    (await workspace.deliveries(endpoint)).find((each) => each.attempt_count === 1),
  );
  const clock = { now: () => new Date('2100-01-01') };
  const claims = new Claims({ ...system.context, clock }, new AbortController().signal);
  onCleanUp(() => claims.close());
  expect((await claims.take(id)).delivery.claimed).toBe(true);

  await ok(system.admin.delete(`/events/${event.id}/data`));
  const unlock = await holdLock(system, 'SELECT FROM owed WHERE event_id = $1 FOR UPDATE', [event.id]);
  expect(await claims.release(id)).toBeUndefined();
  await unlock();

  expect((await claims.take(id)).delivery).toMatchObject({ claimed: false, hold: 'erased' });
  await claims.release(id);
  expect(await system.sql('SELECT claimed_by FROM owed WHERE event_id = $1', [event.id])).toEqual([
    { claimed_by: null },
  ]);
});
