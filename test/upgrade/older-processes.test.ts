import { ok } from '../support/caller.ts';
import { cleanUpAfterEachTest } from '../support/clean-up.ts';
import { startHookline } from '../support/process.ts';
import { startReceiver } from '../support/receiver.ts';
import { until } from '../support/until.ts';
import { BUILDS, installRelease } from './release.ts';

cleanUpAfterEachTest();

const FAILED_TO_LOAD = /column \\"\S+\\" does not exist|relation \\"\S+\\" does not exist/;

describe.each(BUILDS)('release $version', ({ program }) => {
  test('accepts and sends nothing once the migration has begun, whether it still runs or is started later', async () => {
    const { old, next, missing, runUpTo } = await installRelease(program);
    const [, worker] = await Promise.all([old.run('api'), old.run('worker'), old.run('janitor')]);
    const [workspace, receiver] = [await old.workspace(), await startReceiver()];
    const endpoint = await workspace.addEndpoint(receiver);
    // The processes have now cached all that they can.
    await workspace.publish('t', 'arrived');
    await workspace.ended(endpoint);
    worker.signal('SIGSTOP');
    await workspace.publish('t', 'waited');

    const [second] = (await missing()).filter((name) => !name.endsWith('shut_out_older_releases'));
    const migration = await runUpTo(second);
    // Killed, so that no lock of the second migration is what keeps the old processes out.
    await migration.stop('SIGKILL');
    await migration.letGo();
    expect(migration.stdout()).toMatch(/^Applied \w+_shut_out_older_releases\n$/);

    async function expectRefusals() {
      const event = { type: 't', data: 'refused' };
      expect((await workspace.post('/events', event)).status).toBeGreaterThanOrEqual(500);
      expect((await workspace.post('/events/batch', { events: [event] })).status).toBeGreaterThanOrEqual(500);
    }
    await expectRefusals();
    worker.signal('SIGCONT');
    await worker.printed(FAILED_TO_LOAD);
    expect(receiver.requests).toHaveLength(1);

    // `start` finishes the migration. The old processes stay, and must take nothing from the new ones.
    await next.run('start');
    const late = startHookline(['start'], { env: old.env, program });
    await until(() => !late.isRunning() || late.lines().some(({ msg }) => msg === 'started'));
    await expectRefusals();
    const lateUrl = late.lines().find(({ msg }) => msg === 'started')?.url;
    old.url = lateUrl ?? old.url;
    await expectRefusals();

    const caller = next.as(workspace.key);
    await ok(caller.post('/events', { type: 't', data: 'new' }));
    await receiver.received(3);
    expect(receiver.requests.map(({ json }) => json.data).sort((a, b) => a.localeCompare(b))).toEqual([
      'arrived',
      'new',
      'waited',
    ]);
    expect((await ok(caller.get('/events'))).data.map(({ data }) => data)).toEqual(['arrived', 'waited', 'new']);
  });

  test('is stopped by the command in --stop-with, and left as it was if that fails', async () => {
    const { old, missing, migrate } = await installRelease(program);
    const [api, before] = [await old.run('api'), await missing()];
    expect(await migrate('--stop-with', 'exit 3')).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/not changed/),
    });
    expect(await missing()).toEqual(before);
    expect((await migrate('--stop-with', `kill ${api.pid}`)).code).toBe(0);
    expect(await api.exited).toBe(0);
    expect(await migrate('--stop-with', 'exit 3')).toMatchObject({ code: 0, stdout: 'The database is up to date.\n' });
  });
});

test('`start` shows the progress of an upgrade, and a signal cuts it off', async () => {
  const { next, missing, runUpTo } = await installRelease(BUILDS.at(-1).program);
  const last = (await missing()).at(-1);
  const start = await runUpTo(last, 'start');
  expect(await start.stop()).toBe(1);
  expect(start.output()).toMatch(new RegExp(`Applied \\d+[^]*${last} was cut off`));
  await start.letGo();
  await next.run('start');
  expect(await missing()).toEqual([]);
});
