import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { startProcess } from '../support/process.ts';
import { temporaryFolder } from '../support/servers.ts';
import { until } from '../support/until.ts';

/** Each of its processes works in its data folder. */
function processesIn(folder) {
  return readdirSync('/proc').filter((pid) => {
    try {
      return readlinkSync(`/proc/${pid}/cwd`).startsWith(folder);
    } catch {
      return false;
    }
  });
}

/** The tests of `hookline/testing`, in a project that has the package installed. */
export function describeTestingLibrary(project) {
  function start(script, env = {}) {
    const TMPDIR = temporaryFolder();
    const code = `import { startHookline } from 'hookline/testing';\n${script}`;
    const options = { cwd: project.folder, env: { TMPDIR, ...env } };
    const running = startProcess(process.execPath, ['--input-type=module', '-e', code], options);
    return {
      ...running,
      leftovers: () => [...readdirSync(TMPDIR), ...processesIn(TMPDIR)],
    };
  }

  test("two run at once, apart from each other and from the application's settings, and `stop` leaves nothing", async () => {
    const running = start(
      `import { RawJson } from 'hookline/client';
      const [a, b] = await Promise.all([startHookline(), startHookline({ settings: { HOOKLINE_PRESET: 'split' } })]);
      const workspaceId = 'demo';
      const paid = await a.receive({ workspaceId, events: ['invoice.*'] });
      const all = await b.receive({ workspaceId });
      const failure = (promise) => promise.catch((error) => error.message);
      const early = await failure(paid.next({ timeoutMs: 1 }));
      await a.client.publish({ type: 'user.left', data: {} }, { workspaceId });
      const { id } = await a.client.publish({ type: 'invoice.paid', data: new RawJson('{"n":1}') }, { workspaceId });
      await b.client.publish({ type: 'other', data: 2 }, { workspaceId });
      const events = [await paid.next(), await all.next()];
      const me = await fetch(a.url + '/api/v1/me', { headers: { authorization: 'Bearer ' + a.key } });
      const unknown = await a.receive({ workspaceId: 'nobody' }).catch((error) => error.status);
      const late = failure(paid.next());
      await Promise.all([a.stop(), a.stop(), b.stop()]);
      const left = (await import('node:fs')).readdirSync(process.env.TMPDIR);
      console.log(JSON.stringify({ id, events, early, late: await late, me: me.status, unknown, left }));`,
      { DATABASE_URL: 'not for Hookline', REDIS_URL: 'nor this', HOOKLINE_POLICY: 'nor this' },
    );
    expect([await running.exited, running.stderr()]).toEqual([0, '']);
    const [result] = running.lines();
    expect(result).toMatchObject({
      events: [
        { id: result.id, type: 'invoice.paid', data: { n: 1 } },
        { type: 'other', data: 2 },
      ],
      early: 'No event (invoice.*) of demo came within 1 ms.',
      late: 'Hookline has been stopped.',
      me: 200,
      unknown: 404,
      left: [],
    });
    expect(running.leftovers()).toEqual([]);
  });

  test("the manual's example works, and without its `stop` it still ends and leaves nothing", async () => {
    const [, example] = /from 'hookline\/testing';\n(.*?)```/s.exec(
      readFileSync('docs/reference/libraries.md', 'utf8'),
    );
    expect(example).toContain('await hookline.stop();');
    const running = start(example.replace('await hookline.stop();', ''));
    expect([await running.exited, running.output()]).toEqual([0, "invoice.paid { amount: '49.00' }\n"]);
    await until(() => running.leftovers().length === 0);
  });

  test.each([
    ['while it starts', 'void'],
    ['once it runs', 'await'],
  ])('a caller that is killed %s leaves nothing', async (_when, operator) => {
    const running = start(`${operator} startHookline(); console.log('now'); setInterval(() => {}, 1000);`);
    await running.printed(/now/);
    // Beyond the folder, two shells and Node, that is a process of Postgres.
    await until(() => running.leftovers().length > 4);
    await running.stop('SIGKILL');
    await until(() => running.leftovers().length === 0);
  });

  test.each([
    ['Postgres', 'postgres'],
    ['Redis', '(redis|valkey)-server'],
  ])('without %s, it says how to install that, and leaves nothing', async (name, program) => {
    // These programs are also looked for outside PATH. The installers are hidden too, so that none runs.
    const hiding = `import fs from 'node:fs';
      import { syncBuiltinESMExports } from 'node:module';
      const { existsSync } = fs;
      fs.existsSync = (path) => !/\\/(${program}|apt-get|conda|(micro)?mamba)$/.test(path) && existsSync(path);
      syncBuiltinESMExports();`;
    const settings = { NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(hiding)}` };
    const running = start(`await startHookline(${JSON.stringify({ settings })});`);
    expect(await running.exited).toBe(1);
    expect(running.stderr()).toMatch(new RegExp(`Hookline did not start. ${name} .* is not installed. Run this`));
    expect(running.leftovers()).toEqual([]);
  });
}
