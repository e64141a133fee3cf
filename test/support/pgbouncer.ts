import { spawnSync } from 'node:child_process';
import { chmodSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isRoot, requireProgram } from '../../apps/cli/src/servers/programs.ts';
import { freePort } from '../../apps/cli/src/servers/free-port.ts';
import { startProcess } from './process.ts';
import { temporaryFolder } from './servers.ts';

/** PgBouncer in front of a database, with default settings but for `settings`. Gives the URL that leads through it. */
export async function startPgBouncer(databaseUrl, mode, settings = {}) {
  const program = requireProgram({
    title: 'PgBouncer',
    names: ['pgbouncer'],
    folders: ['/usr/sbin'],
    usable: (path) => spawnSync(path, ['--version']).status === 0,
    packages: { apt: 'pgbouncer', brew: 'pgbouncer' },
  });
  const [url, folder, port] = [new URL(databaseUrl), temporaryFolder(), await freePort()];
  const all = {
    listen_addr: '127.0.0.1',
    listen_port: port,
    unix_socket_dir: '',
    auth_file: 'users.txt',
    pool_mode: mode,
    // It refuses to run as root.
    ...(isRoot && { user: 'nobody' }),
    ...settings,
  };
  const database = `${url.pathname.slice(1)} = host=127.0.0.1 port=${url.port}`;
  const lines = ['[databases]', database, '[pgbouncer]', ...Object.entries(all).map((pair) => pair.join(' = '))];
  chmodSync(folder, 0o755);
  writeFileSync(join(folder, 'users.txt'), `"${url.username}" "${url.password}"\n`);
  writeFileSync(join(folder, 'pgbouncer.ini'), `${lines.join('\n')}\n`);
  await startProcess(program, ['pgbouncer.ini'], { cwd: folder }).printed(/process up/);
  url.port = String(port);
  return url.href;
}
