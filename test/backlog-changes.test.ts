import { followWakes } from '@hookline/core/owed';
import { ok } from './support/caller.ts';
import { startClockedSystem } from './support/clocked-system.ts';
import { startReceiver } from './support/receiver.ts';

// The test takes the janitor's steps one by one, and no other chore runs that could wake a forgotten delivery.
const system = await startClockedSystem();

test('a pause and an enabling during the round of the janitor leave the backlog to be woken again', async () => {
  const [workspace, receiver] = [await system.workspace(), await startReceiver()];
  const endpoint = await workspace.addEndpoint(receiver, { max_concurrency: 1 });
  const setStatus = (status) => ok(workspace.patch(endpoint.path, { status }));
  const answer = receiver.holdAnswers();
  await workspace.publishMany(3);
  await receiver.received();
  await setStatus('disabled');
  await setStatus('enabled');

  const round = followWakes(system.context);
  expect(await round.next()).toMatchObject({ done: false });
  // What this pause holds back, the round has passed already.
  await setStatus('disabled');
  await setStatus('enabled');
  expect(await round.next()).toMatchObject({ done: true });

  const outdated = () => system.sql('SELECT endpoint_id AS id FROM wakes');
  expect(await outdated()).toEqual([{ id: endpoint.id }]);
  await system.chores('wake');
  expect(await outdated()).toEqual([]);
  answer();
  await workspace.ended(endpoint, 3);
});
