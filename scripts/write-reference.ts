// Writes the tables of docs/reference/settings.md and docs/reference/policies.md from the schemas, and
// docs/guides/receiving.md from the guide. With --check, only says if they are stale.
import { readFileSync, writeFileSync } from 'node:fs';
import { policySchema, PRESETS } from '@hookline/contract';
import { inSlices, parseSettings, settingsSchema } from '@hookline/runtime';
import { formatOf } from '@hookline/signing/formats';
import { format, resolveConfig } from 'prettier';
import { sectionsAsMarkdown, writeGuide } from '../apps/api/src/guide/guide.ts';

const UNITS = { days: 86_400, hours: 3600 };
const code = (value) => `\`${typeof value === 'string' ? value : JSON.stringify(value).replaceAll(',', ', ')}\``;
const table = (head, rows) =>
  [head, head.map(() => '-'), ...rows].map((cells) => `| ${cells.join(' | ')} |\n`).join('');

function policyValue(field, value) {
  const [unit, seconds] = Object.entries(UNITS).find(([, size]) => field.endsWith('_seconds') && value > size) ?? [];
  return unit ? `${value / seconds} ${unit}` : code(value);
}

const defaults = parseSettings({});
const TABLES = {
  'docs/reference/settings.md': table(
    ['Variable', 'Default', 'Meaning'],
    Object.entries(settingsSchema.shape).map(([name, { description }]) => [
      code(name),
      defaults[name] === undefined || defaults[name].length === 0 ? '' : code(defaults[name]),
      description,
    ]),
  ),
  'docs/reference/policies.md': table(
    ['Field', 'Meaning', 'Default'],
    Object.entries(policySchema.shape).map(([field, { description }]) => {
      const values = Object.entries(PRESETS).map(([preset, policy]) => [preset, policyValue(field, policy[field])]);
      const same = values.every(([, value]) => value === values[0][1]);
      return [code(field), description, same ? values[0][1] : values.map((pair) => pair.join(': ')).join('<br>')];
    }),
  ),
};

const policy = PRESETS.combined;
const reader = {
  policy,
  format: formatOf(policy.format),
  types: [],
  sourceIps: [],
  publicUrl: 'https://hooks.example.com',
  payloadVersion: '',
};
const { sections } = await inSlices('guide', writeGuide(reader));
// The rest of the guide, and its code in the other languages, would repeat the manual or what every Hookline serves.
const excerpt = sections
  .filter(({ title }) => ['What you receive', 'Verify the signature', 'Dedupe'].includes(title))
  .map(({ title, blocks }) => ({
    title,
    blocks: blocks.map((block) => (typeof block === 'string' ? block : { tabs: block.tabs.slice(0, 1) })),
  }));
const FIRST_TABLE = /(^\|.*\n)+/m;
const AFTER_MARK = /(?<=^<!-- npm run docs writes the rest.*\n)[^]*/m;
const PARTS = [
  ...Object.entries(TABLES).map(([filepath, text]) => [filepath, FIRST_TABLE, text]),
  [
    'docs/guides/receiving.md',
    AFTER_MARK,
    `\n${sectionsAsMarkdown(excerpt).replace('(#rotate-the-secret)', '(formats.md#secrets)')}`,
  ],
];

for (const [filepath, part, text] of PARTS) {
  const page = readFileSync(filepath, 'utf8');
  const fresh = await format(
    page.replace(part, () => text),
    { ...(await resolveConfig(filepath)), filepath },
  );
  if (!process.argv.includes('--check')) writeFileSync(filepath, fresh);
  else if (fresh !== page) {
    console.error(`${filepath} is stale. Run \`npm run docs\`.`);
    process.exitCode = 1;
  }
}
