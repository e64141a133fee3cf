import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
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
  const folder = join(tmpdir(), `hookline-${release.version}-${release.commit}`);
  if (!existsSync(folder)) buildInto(folder, release);
  return join(folder, 'dist/hookline.js');
}

/** Several processes may get here at once. So each builds apart, and the first to finish gives the folder its name. */
function buildInto(folder, { version, commit }) {
  console.log(`  Building ${version} in ${folder}.`);
  const own = mkdtempSync(`${folder}-`);
  try {
    execFileSync('git', ['archive', '--output', join(own, 'source.tar'), commit]);
    execFileSync('tar', ['-xf', 'source.tar'], { cwd: own });
    // Installing runs the build.
    execFileSync('npm', ['ci'], { cwd: own });
    renameSync(own, folder);
  } catch (error) {
    if (!existsSync(folder)) throw error;
  } finally {
    rmSync(own, { recursive: true, force: true });
  }
}
