import { spawnSync, type SpawnOptions } from 'node:child_process';
import {
  chownSync,
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { SetupError } from '@hookline/runtime';
import { identityOf } from '../local/processes.ts';
import { binFolders, homebrewFolders, isRoot, requireProgram } from './programs.ts';
import { freePort } from './free-port.ts';
import { PrivateServer, type ServerOptions } from './server.ts';

const NOBODY = 65534;
const OLDEST_MAJOR = 14;
/** Postgres refuses to run as root. */
const AS_USER: SpawnOptions = { cwd: '/', env: { LC_ALL: 'C' }, ...(isRoot && { uid: NOBODY, gid: NOBODY }) };

/** A data folder can be opened only by the major version that made it. */
export function postgresBinFolder(major?: string): string {
  const path = requireProgram({
    title: `Postgres ${major ?? `${OLDEST_MAJOR} or later`}`,
    names: ['postgres'],
    folders: [...binFolders('/usr/lib/postgresql', /^\d+$/), ...homebrewFolders(/^postgresql(@.*)?$/)],
    usable(candidate) {
      const found = /PostgreSQL\) (\d+)/.exec(String(spawnSync(candidate, ['--version'], AS_USER).stdout))?.[1];
      return major ? found === major : Number(found) >= OLDEST_MAJOR;
    },
    packages: major
      ? { conda: `postgresql=${major}`, apt: `postgresql-${major}`, brew: `postgresql@${major}` }
      : { conda: 'postgresql', apt: 'postgresql', brew: 'postgresql@17' },
  });
  return dirname(realpathSync(path));
}

/** Root's folders are often closed to other users. Handed over as an open descriptor, this one is still in reach. */
function handOver(folder: string): { fd: number; path: string } {
  return { fd: openSync(folder, 'r'), path: isRoot && process.platform === 'linux' ? '/proc/self/fd/3' : folder };
}

/** Made beside its place and then moved there, so that an interrupted first start leaves nothing half done. */
function initialise(bin: string, folder: string, password: string): void {
  const draft = `${folder}.new`;
  rmSync(draft, { recursive: true, force: true });
  mkdirSync(draft, { recursive: true, mode: 0o700 });
  writeFileSync(join(draft, 'password'), password);
  if (isRoot) chownSync(draft, NOBODY, NOBODY);
  const { fd, path } = handOver(draft);
  const args = [
    '--pgdata',
    join(path, 'data'),
    '--pwfile',
    join(path, 'password'),
    '--username=hookline',
    '--auth=scram-sha-256',
    '--encoding=UTF8',
    '--no-locale',
  ];
  const { status, stderr } = spawnSync(join(bin, 'initdb'), args, {
    ...AS_USER,
    stdio: ['ignore', 'ignore', 'pipe', fd],
  });
  closeSync(fd);
  if (status !== 0) throw new SetupError(`Postgres could not set up ${folder}:\n${String(stderr)}`);
  rmSync(join(draft, 'password'));
  renameSync(draft, folder);
}

/**
 * Postgres takes a killed server that nobody has reaped for a live one. It passes over its parent's id, and then
 * still checks by the rest of the file that none of the old server's children is left.
 */
function releaseStaleLock(path: string): void {
  const text = existsSync(path) ? readFileSync(path, 'utf8') : '';
  if (text && !identityOf(parseInt(text))) writeFileSync(path, text.replace(/^\d+/, String(process.pid)));
}

export async function createPostgres({ folder, password, settings }: ServerOptions): Promise<PrivateServer> {
  const versionFile = join(folder, 'data', 'PG_VERSION');
  const bin = postgresBinFolder(existsSync(versionFile) ? readFileSync(versionFile, 'utf8').trim() : undefined);
  if (!existsSync(versionFile)) initialise(bin, folder, password);
  const port = await freePort();
  const { fd, path } = handOver(folder);
  const config = {
    listen_addresses: '127.0.0.1',
    port,
    unix_socket_directories: '',
    max_connections: 200,
    ...settings,
  };
  const args = [
    '-D',
    join(path, 'data'),
    ...Object.entries(config).flatMap(([name, value]) => ['-c', `${name}=${value}`]),
  ];
  return new PrivateServer({
    name: 'Postgres',
    url: `postgres://hookline:${password}@127.0.0.1:${port}/postgres`,
    folder,
    path: join(bin, 'postgres'),
    args,
    options: AS_USER,
    extraFd: fd,
    beforeStart: () => releaseStaleLock(join(folder, 'data', 'postmaster.pid')),
    busyLine: /shared memory block .* is still in use/,
    readyLine: /database system is ready to accept (read-only )?connections/,
  });
}
