#!/usr/bin/env node
// Stands in for `dist/hookline.js` in a clone that has not been built. The build replaces it.
import { spawnSync } from 'node:child_process';

console.error('Building Hookline. This happens once.');
const { status } = spawnSync('npm', ['run', '--silent', 'build'], {
  cwd: new URL('..', import.meta.url),
  stdio: ['ignore', 2, 2],
});
if (status !== 0) process.exit(status ?? 1);
await import(`${import.meta.url}?built`);
