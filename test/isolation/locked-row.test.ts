import { holdLock, waitingForLocks } from '../support/locks.ts';
import { startReceiver } from '../support/receiver.ts';
import { startSystem } from '../support/system.ts';

const system = await startSystem({}, ['api', 'worker']);

test("one workspace's locked row does not keep another's attempts from being recorded", async () => {
  const [one, other] = [await system.workspace(), await system.workspace()];
  const [slow, quick] = [await startReceiver(), await startReceiver()];
  const endpoint = await one.addEndpoint(slow);
  await other.addEndpoint(quick, { ordered: true });
  const answer = slow.holdAnswers();
  await one.publish();
  await slow.received();
  // As a batch of a cancellation, an erasure or `ordered` does.
  const release = await holdLock(system, 'SELECT FROM owed WHERE endpoint_id = $1 FOR UPDATE', [endpoint.id]);
  answer();
  await waitingForLocks(system, 1);
  await other.publishMany(2);
  expect(await quick.received(2).finally(release)).toHaveLength(2);
  expect(await one.ended(endpoint)).toMatchObject([{ status: 'delivered', attempt_count: 1 }]);
});
