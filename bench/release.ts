import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';

export const RELEASES = [
  { version: '0.1.0', commit: '3724781' },
  { version: '0.2.0', commit: 'd38ff03' },
];
/** The one that the benchmarks compare with. */
export const RELEASE = RELEASES.at(-1);

/** The path of a release's `hookline.js`. It is built once from its commit. `HOOKLINE_RELEASE_BUILD` may name that of `RELEASE`. */
export function buildRelease(release = RELEASE) {
  if (release === RELEASE && process.env.HOOKLINE_RELEASE_BUILD) return resolve(process.env.HOOKLINE_RELEASE_BUILD);
  const folder = join(tmpdir(), `hookline-release-${release.commit}`);
  const finished = join(folder, 'finished');
  if (!existsSync(finished)) {
    console.log(`  Building ${release.version} in ${folder}.`);
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder);
    execFileSync('git', ['archive', '--output', join(folder, 'source.tar'), release.commit]);
    execFileSync('tar', ['-xf', 'source.tar'], { cwd: folder });
    // Installing runs the build.
    execFileSync('npm', ['ci'], { cwd: folder });
    writeFileSync(finished, '');
  }
  return join(folder, 'dist/hookline.js');
}
