import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { freePort } from '../../apps/cli/src/servers/free-port.ts';
import { onCleanUp } from '../support/clean-up.ts';
import { startMailServer } from '../support/mail-server.ts';
import { startProcess } from '../support/process.ts';
import { startRedis, temporaryFolder } from '../support/servers.ts';
import { createDatabase } from '../support/system.ts';
import { until } from '../support/until.ts';

test('the tutorial works as typed, on free ports and local servers', async () => {
  const page = readFileSync('docs/start/tutorial.md', 'utf8');
  const blocks = Array.from(page.matchAll(/```(?:sh|js)\n(.*?)```/gs), ([, text]) => text);
  // The build is done, and must not run again under the other tests.
  const cwd = temporaryFolder();
  for (const name of ['package.json', 'dist', 'node_modules']) symlinkSync(resolve(name), join(cwd, name));
  const [port, receiverPort] = [await freePort(), await freePort()];
  const env = {
    PORT: String(port),
    npm_config_ignore_scripts: 'true',
    npm_config_offline: 'true',
    npm_config_cache: temporaryFolder(),
  };
  const replacements = new Map([
    [/8080/g, port],
    [/3000/g, receiverPort],
    [/postgres:\S+/g, await createDatabase('template0')],
    [/redis:\S+/g, (await startRedis()).url],
    [/smtps:\S+/g, (await startMailServer()).url],
    [/https:\/\/hooks.example.com/g, `http://127.0.0.1:${port}`],
  ]);
  const next = () => [...replacements].reduce((text, [from, to]) => text.replace(from, () => to), blocks.shift());

  /** For a terminal of its own. */
  async function keepRunning(command, ready) {
    const running = startProcess('sh', ['-c', command.replace(/\b(npm|node) /, 'exec $&')], { cwd, env });
    onCleanUp(() => running.stop());
    await running.printed(ready);
    return running;
  }
  let exported = '';
  async function type(command = next()) {
    const running = startProcess('sh', ['-ec', exported + command], { cwd, env });
    expect([await running.exited, running.output()]).toEqual([0, expect.not.stringContaining('"error":{')]);
    exported += command.match(/^export .*\n/gm)?.join('') ?? '';
    return running.stdout();
  }

  const trial = await keepRunning(next(), /running at/);
  await type();
  await type();
  replacements.set(/whsec_…/g, JSON.parse(await type()).secret);
  writeFileSync(join(cwd, 'receiver.mjs'), next());
  const [receive, publish] = [next(), next()];
  let receiver = await keepRunning(receive, /Listening/);
  const receipt = JSON.parse(await type(publish));
  expect(receipt.delivery_count).toBe(1);
  await receiver.printed(/INV-1/);
  expect(JSON.parse(await type(publish)).id).toBe(receipt.id);

  await receiver.stop();
  await type();
  const list = next();
  await until(async () => /pending.*connect.*delivered/is.test(await type(list)));
  receiver = await keepRunning(receive, /Listening/);
  await type();
  await receiver.printed(/INV-2/);
  expect(receiver.output()).not.toContain('INV-1');
  expect(await type()).toContain('/portal#token=');
  await trial.stop();

  await type();
  const production = await keepRunning(next(), /hookline doctor/);
  expect(production.output()).not.toContain('hookline listen');
  expect(await type()).not.toMatch(/^\W*(warn|fail)/m);
  replacements.set(/hl_…/g, JSON.parse(await type()).key);
  expect(await type()).toContain('/portal#token=owl_portal_');
  expect(JSON.parse(await type()).id).toMatch(/^evt_/);
  expect(blocks).toEqual([]);
}, 180_000);
