import { execFile, execFileSync } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { appendFileSync, cpSync, existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { freePort } from '../../apps/cli/src/servers/free-port.ts';
import { onCleanUp } from '../support/clean-up.ts';
import { temporaryFolder } from '../support/servers.ts';

/** What finds the engine. Nothing else of the caller's shell may reach the project. */
const INHERITED = /^(PATH|HOME|XDG_RUNTIME_DIR|DOCKER_.*|BUILDX_.*)$/;

/** A user's clone, with a name, ports and a subnet of its own, so that a Hookline on the same engine is left alone. */
export async function openProject(upOptions) {
  const [folder, port, subnet] = [temporaryFolder(), await freePort(), `172.29.${randomInt(100, 250)}`];
  const name = `hookline-check-${randomInt(1e9)}`;
  const shell = Object.fromEntries(Object.entries(process.env).filter(([key]) => INHERITED.test(key)));
  shell.COMPOSE_PROJECT_NAME = name;

  async function run(program, ...args) {
    const options = { cwd: folder, env: shell, maxBuffer: 64 * 2 ** 20, timeout: 20 * 60_000 };
    const running = promisify(execFile)(program, args, options);
    running.child.stdin.end();
    return (await running).stdout.trim();
  }
  const compose = (...args) => run('docker', 'compose', ...args);
  const setInEnvFile = (line) => appendFileSync(join(folder, '.env'), `${line}\n`);
  setInEnvFile(`PORT=${port}\nMAILPIT_PORT=${await freePort()}\nHOOKLINE_SUBNET=${subnet}`);

  /** Replaces all files but `.env` by those of a commit or, without one, of the working tree. */
  function checkOut(commit) {
    for (const file of readdirSync(folder)) if (file !== '.env') rmSync(join(folder, file), { recursive: true });
    if (commit) return void execFileSync('sh', ['-c', 'git archive "$0" | tar -x -C "$1"', commit, folder]);
    const files = execFileSync('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard']);
    for (const file of String(files).split('\0').filter(existsSync)) cpSync(file, join(folder, file));
  }

  /** Those of every profile, running or not. */
  async function containers(service) {
    const filters = [`project=${name}`, ...(service ? [`service=${service}`] : [])];
    const ids = await run('docker', 'ps', '-aq', ...filters.map((each) => `--filter=label=com.docker.compose.${each}`));
    return ids ? JSON.parse(await run('docker', 'inspect', ...ids.split('\n'))) : [];
  }

  onCleanUp(() => compose('--profile=outbox', 'down', '--volumes', '--rmi=local', '--timeout=1'));
  return {
    name,
    folder,
    subnet,
    shell,
    url: `http://127.0.0.1:${port}`,
    run,
    compose,
    setInEnvFile,
    checkOut,
    containers,
    up: (...args) => compose('up', '--detach', ...upOptions, ...args),
    adminKey: () => compose('exec', '-T', 'api', 'admin-key'),
  };
}
