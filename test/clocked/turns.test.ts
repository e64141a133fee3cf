// How a worker's turns at the event loop fit with its statements.
import { Sender } from '@hookline/egress';
import { jest } from '@jest/globals';
import { Claims } from '../../packages/core/src/sending/claims.ts';
import { startClockedSystem } from '../support/clocked-system.ts';
import { holdLock, waitingForLocks } from '../support/locks.ts';
import { startReceiver } from '../support/receiver.ts';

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
