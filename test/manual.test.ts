import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const filesIn = (folder) =>
  readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => !['node_modules', 'dist', 'generated', '.turbo'].includes(name))
    .flatMap((entry) => (entry.isDirectory() ? filesIn(join(folder, entry.name)) : join(folder, entry.name)));
const pagesIn = (...folders) => folders.flatMap(filesIn).filter((path) => path.endsWith('.md'));
const proseOf = (page) => readFileSync(page, 'utf8').replace(/^ *```.*?^ *```/gms, '');
const linksOf = (page) =>
  Array.from(proseOf(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)/g), ([, target, anchor]) => ({
    from: page,
    path: target ? join(dirname(page), target) : page,
    anchor,
  }));
const mentionsOf = (file) =>
  Array.from(readFileSync(file, 'utf8').matchAll(/\b(docs\/[\w/-]+\.(?:md|yml))#?([\w-]*)/g), ([, path, anchor]) => ({
    from: file,
    path,
    anchor,
  }));
const anchorsOf = (page) =>
  Array.from(proseOf(page).matchAll(/^#+ (.*)/gm), ([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
const isBroken = ({ path, anchor }) => !existsSync(path) || (anchor && !anchorsOf(path).includes(anchor));

test('every link leads to a file and a heading that exist', () => {
  const pages = ['README.md', 'CHANGELOG.md', ...pagesIn('docs', 'examples', 'deploy', 'packages')];
  expect(pages.flatMap(linksOf).filter(isBroken)).toEqual([]);
});

test('every page that the code or the deployment names exists', () => {
  const folders = ['apps', 'bench', 'deploy', 'docker', 'examples', 'packages', 'scripts'];
  const files = ['Dockerfile', 'docker-compose.yml', 'docs/alerts.yml', ...folders.flatMap(filesIn)];
  const mentions = files.flatMap(mentionsOf);
  expect(mentions).not.toEqual([]);
  expect(mentions.filter(isBroken)).toEqual([]);
});

test('the index lists every page', () => {
  const listed = ['docs/README.md', ...linksOf('docs/README.md').map(({ path }) => path)];
  expect(pagesIn('docs').filter((page) => !listed.includes(page))).toEqual([]);
});
