import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startProcess } from '../support/process.ts';
import { temporaryFolder } from '../support/servers.ts';

/** The real scripts around a small build, which says when it runs, and waits for as long as the file `hold` exists. */
function makeClone() {
  const [cwd, cache] = [temporaryFolder(), temporaryFolder()];
  const { name, version, type, bin, scripts } = JSON.parse(readFileSync('package.json', 'utf8'));
  const build =
    'echo building; while [ -f hold ]; do sleep 0.1; done; mkdir -p dist; install built.js dist/hookline.js';
  const own = { prepare: scripts.prepare, prestart: scripts.prestart, start: scripts.start, build };
  writeFileSync(join(cwd, 'package.json'), JSON.stringify({ name, version, type, bin, scripts: own }));
  writeFileSync(join(cwd, 'built.js'), '#!/usr/bin/env node\nconsole.log("ran", process.argv[2]);');
  cpSync('scripts', join(cwd, 'scripts'), { recursive: true });
  const env = { npm_config_offline: 'true', npm_config_cache: cache };
  const start = (command, ...args) => startProcess(command, args, { cwd, env });
  async function run(...words) {
    const running = start(...words);
    await running.exited;
    return running.output();
  }
  return { start, run, hold: join(cwd, 'hold'), links: join(cache, '_npx') };
}

test('after a build, the first `npx hookline` builds nothing', async () => {
  const { run, hold } = makeClone();
  await run('npm', 'run', 'build');
  writeFileSync(hold, '');
  expect(await run('npx', 'hookline', 'listen')).toBe('ran listen\n');
});

test('before one, it says that it builds, and survives Ctrl-C', async () => {
  const { start, run, hold } = makeClone();
  writeFileSync(hold, '');
  const first = start('npx', 'hookline', 'listen');
  await first.printed(/Building Hookline.*building/s);
  process.kill(-Number(first.pid), 'SIGINT');
  await first.exited;
  rmSync(hold);
  expect(await run('npx', 'hookline', 'listen')).toContain('ran listen');
});

test('`npm start` makes the link for npx, and mends one that was left half made', async () => {
  const { run, links } = makeClone();
  expect(await run('npm', 'start')).toContain('ran start');
  const written = join(links, readdirSync(links)[0], 'package.json');
  rmSync(written);
  expect(await run('npx', 'hookline', 'listen')).toContain('ENOENT');
  await run('npm', 'start');
  expect(existsSync(written)).toBe(true);
  expect(await run('npx', 'hookline', 'listen')).toBe('ran listen\n');
});
