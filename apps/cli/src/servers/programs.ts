import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { SetupError } from '@hookline/runtime';

export interface Program {
  title: string;
  /** The names that its file may have. */
  names: string[];
  /** Where it may be besides PATH. */
  folders: string[];
  usable(path: string): boolean;
  packages: { conda?: string; apt: string; brew: string };
}

export const isRoot = process.getuid?.() === 0;

/** The `bin` of each folder in `parent` whose name matches, the highest version first. */
export function binFolders(parent: string, pattern: RegExp): string[] {
  const names = existsSync(parent) ? readdirSync(parent).filter((name) => pattern.test(name)) : [];
  return names.sort((a, b) => b.localeCompare(a, 'en', { numeric: true })).map((name) => join(parent, name, 'bin'));
}

export function homebrewFolders(pattern: RegExp): string[] {
  return ['/opt/homebrew/opt', '/usr/local/opt', '/home/linuxbrew/.linuxbrew/opt'].flatMap((parent) =>
    binFolders(parent, pattern),
  );
}

function candidates(names: string[], folders: string[] = []): string[] {
  const all = [...(process.env.PATH ?? '').split(delimiter).filter(Boolean), ...folders];
  return all.flatMap((folder) => names.map((name) => join(folder, name))).filter((path) => existsSync(path));
}

/** Root's home is closed to the user that Postgres then runs as. */
function cacheFolder(condaPackage: string): string {
  const base = isRoot ? '/var/cache' : process.env.XDG_CACHE_HOME || join(homedir(), '.cache');
  return join(base, 'hookline', condaPackage.replace(/\W+/g, '-'));
}

function run(command: string, ...args: string[]): boolean {
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
  const { status, stdout, stderr } = spawnSync(command, args, { env, encoding: 'utf8', maxBuffer: Infinity });
  if (status !== 0) console.error(`${command} failed:\n${`${stdout}${stderr}`.slice(-2000)}`);
  return status === 0;
}

function installWithConda(title: string, condaPackage: string): void {
  const conda = ['micromamba', 'mamba', 'conda'].flatMap((name) => candidates([name]))[0];
  if (!conda) return;
  const prefix = cacheFolder(condaPackage);
  console.error(`Installing ${title} from conda-forge into ${prefix}. This happens once.`);
  rmSync(prefix, { recursive: true, force: true });
  if (
    run(
      conda,
      'create',
      '--yes',
      '--quiet',
      '--prefix',
      prefix,
      '--override-channels',
      '--channel',
      'conda-forge',
      condaPackage,
    )
  )
    writeFileSync(join(prefix, 'complete'), '');
}

/** Gives the path of an installed program, installing it first if that can be done without asking. */
export function requireProgram(program: Program): string {
  const { title, packages } = program;
  function find(): string | undefined {
    const prefix = packages.conda && cacheFolder(packages.conda);
    const cached = prefix && existsSync(join(prefix, 'complete')) ? [join(prefix, 'bin')] : [];
    return candidates(program.names, [...program.folders, ...cached]).find((path) => program.usable(path));
  }

  const installed = find();
  if (installed) return installed;
  const hasApt = candidates(['apt-get']).length > 0;
  if (packages.conda) installWithConda(title, packages.conda);
  if (!find() && isRoot && hasApt) {
    console.error(`Installing ${title} with apt-get. This happens once.`);
    run('apt-get', 'update');
    run('apt-get', 'install', '--yes', '--no-install-recommends', packages.apt);
  }
  const path = find();
  if (path) return path;
  throw new SetupError(
    `${title} is not installed. Run this, then try again:\n\n  ${hasApt ? `sudo apt-get install ${packages.apt}` : `brew install ${packages.brew}`}\n`,
  );
}
