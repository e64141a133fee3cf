import { startApi } from '@hookline/api';
import { openContext } from '@hookline/core';
import { createLogger, parseSettings } from '@hookline/runtime';
import { createCaller, ok } from '../support/caller.ts';
import { onCleanUp } from '../support/clean-up.ts';
import { startReceiver } from '../support/receiver.ts';
import { clock, system } from '../support/stage.ts';
import { until } from '../support/until.ts';

test('an API whose clock is an hour ahead delays no event, in order or not, and no redelivery', async () => {
  const ahead = { now: () => new Date(clock.now().getTime() + 3_600_000) };
  const context = openContext(parseSettings(system.env), ahead, createLogger('silent'));
  onCleanUp(() => context.close());
  await context.queue.connected();
  const api = await startApi(context, { portalFolder: 'dist/portal' });
  onCleanUp(() => api.close());
  const [workspace, receiver] = [await system.workspace(), await startReceiver()];
  const endpoint = await workspace.addEndpoint(receiver);
  await workspace.addEndpoint(receiver, { ordered: true });
  const caller = createCaller({ url: api.url }, { authorization: `Bearer ${workspace.key}` });

  const events = Array.from({ length: 3 }, () => ({ type: 'a.b', data: {} }));
  const { data } = await ok(caller.post('/events/batch', { events }));
  await until(() => receiver.requests.length === 6);
  await workspace.ended(endpoint);
  await ok(caller.post(`${endpoint.path}/events/${data[0].id}/send`, {}));
  await until(() => receiver.requests.length === 7);
  expect(await workspace.ended(endpoint)).toMatchObject(Array.from({ length: 4 }, () => ({ status: 'delivered' })));
});
