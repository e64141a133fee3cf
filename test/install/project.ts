import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { temporaryFolder } from '../support/servers.ts';

export const INSTALL_TIMEOUT_MS = 300_000;

/** Gives what the command printed. */
export async function runIn(cwd, command, args, env = {}) {
  // `npm test` exports this checkout's prefix, which would make it the project to install in.
  const options = { cwd, env: { ...process.env, npm_config_local_prefix: undefined, ...env } };
  const { stdout } = await promisify(execFile)(command, args, options).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
  return stdout;
}

/** A user's project, outside the checkout. */
export function createProject(env = {}) {
  const folder = temporaryFolder();
  const run = (command, ...args) => runIn(folder, command, args, env);
  const write = (name, text) => writeFileSync(join(folder, name), text);
  write('package.json', '{"type":"module"}');
  return {
    folder,
    run,
    write,
    install: (...packages) => run('npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', ...packages),
    evaluate: (script) => run(process.execPath, '--input-type=module', '-e', script),
  };
}

/** Makes the tarballs of `npm run pack` from the present build, and gives their paths. */
export async function pack() {
  const paths = (await runIn('.', process.execPath, ['scripts/pack.js', temporaryFolder()])).trim().split('\n');
  const [hookline, client, signing] = paths;
  return { paths, hookline, client, signing };
}
