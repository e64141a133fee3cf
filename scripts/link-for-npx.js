// `npx hookline` in a clone runs through a link in npx's cache, which npx cannot mend if it was interrupted while making it.
// So `npm start` makes the link, and first removes a half-made one.
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, realpathSync, rmSync } from 'node:fs';
import { join } from 'node:path';

const cache = join(process.env.npm_config_cache, '_npx');
const leadsHere = (link) => existsSync(link) && realpathSync(link) === realpathSync('.');
const isWhole = (folder) =>
  ['package.json', 'node_modules/.bin/hookline'].every((name) => existsSync(join(folder, name)));

const ours = (existsSync(cache) ? readdirSync(cache) : [])
  .map((name) => join(cache, name))
  .filter((folder) => leadsHere(join(folder, 'node_modules/hookline')));
for (const folder of ours) if (!isWhole(folder)) rmSync(folder, { recursive: true });
// Hookline starts even if this fails, as where the cache cannot be written.
if (!ours.some(isWhole)) spawnSync('npx', ['--offline', 'hookline', '--version'], { stdio: 'ignore' });
