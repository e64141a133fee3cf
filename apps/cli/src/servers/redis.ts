import { spawnSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { homebrewFolders, requireProgram } from './programs.ts';
import { freePort } from './free-port.ts';
import { PrivateServer, type ServerOptions } from './server.ts';

function isRecentEnough(path: string): boolean {
  const [, major, minor] = / v=(\d+)\.(\d+)/.exec(String(spawnSync(path, ['--version']).stdout)) ?? [];
  return Number(major) * 100 + Number(minor) >= 602;
}

export function redisServerPath(): string {
  return requireProgram({
    title: 'Redis 6.2 or later',
    names: ['redis-server', 'valkey-server'],
    folders: ['/usr/bin', ...homebrewFolders(/^(redis|valkey)(@.*)?$/)],
    usable: isRecentEnough,
    packages: { conda: 'redis-server', apt: 'redis-server', brew: 'redis' },
  });
}

export async function createRedis({ folder, password, settings }: ServerOptions): Promise<PrivateServer> {
  const path = redisServerPath();
  const port = await freePort();
  const config = {
    bind: '127.0.0.1',
    port,
    requirepass: password,
    appendonly: 'yes',
    save: '""',
    'maxmemory-policy': 'noeviction',
    ...settings,
  };
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  // In a file, since every user can read a command line.
  writeFileSync(
    join(folder, 'redis.conf'),
    Object.entries(config)
      .map(([name, value]) => `${name} ${value}\n`)
      .join(''),
    { mode: 0o600 },
  );
  return new PrivateServer({
    name: 'Redis',
    url: `redis://:${password}@127.0.0.1:${port}`,
    folder,
    path,
    args: ['redis.conf'],
    options: { cwd: folder, env: { LC_ALL: 'C' } },
    readyLine: /ready to accept connections/i,
  });
}
