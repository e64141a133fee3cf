import { ok } from '../../../test/support/caller.ts';
import { startRelay } from '../../../test/support/relay.ts';
import { createDatabase, startSystem } from '../../../test/support/system.ts';
import { MARKUP, startBrowser, text } from './browser.ts';

const browser = await startBrowser();

test('the reference has examples, errors and any catalogue, from our own origin, also while Postgres is away', async () => {
  const relay = await startRelay(await createDatabase());
  const system = await startSystem({ DATABASE_URL: relay.url }, ['api']);
  await ok(system.admin.put('/event-types/invoice.paid', { description: `Paid in full. ${MARKUP}` }));
  const deep = JSON.parse(`${'{"items":'.repeat(110)}{}${'}'.repeat(110)}`);
  await ok(system.admin.put('/event-types/deep', { description: 'Has `a<b` in code.', schema: deep, example: deep }));
  const long = { type: 'string', minLength: 1e9, description: '<form>A field</form>' };
  await ok(
    system.admin.put('/event-types/long', { description: 'Long.', schema: { type: 'object', properties: { long } } }),
  );
  const level = (next) => ({ properties: Object.fromEntries(Array.from('abcdefghij', (name) => [name, next])) });
  const $defs = Object.fromEntries(
    Array.from({ length: 9 }, (_, index) => [index, level(index < 8 ? { $ref: `#/$defs/${index + 1}` } : {})]),
  );
  const description =
    'A lone ` here.\n\n<form>And one ` here.\n\n~~~\nfenced<code\n~~~\n\n<https://example.com/shared>';
  await ok(system.admin.put('/event-types/shared', { description, schema: { $ref: '#/$defs/0', $defs } }));
  await ok(system.admin.get('~/openapi.json'));
  relay.cut();
  const page = await browser.open(`${system.url}/docs`);
  for (const wanted of [
    'Patterns and filters',
    'inv_42:paid',
    'SCHEMA_MISMATCH',
    'Has a<b in code.',
    'fenced<code',
    'too large to show here',
    `Paid in full. ${MARKUP}`,
  ])
    await text(page, wanted);
  expect(await page.locator('a[href="https://example.com/shared"]').count()).toBe(1);
  expect(await page.locator('[onerror], form').count()).toBe(0);
});
