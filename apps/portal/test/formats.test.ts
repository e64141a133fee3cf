import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ok } from '../../../test/support/caller.ts';
import { startReceiver } from '../../../test/support/receiver.ts';
import { temporaryFolder } from '../../../test/support/servers.ts';
import { startSystem } from '../../../test/support/system.ts';
import { button, codeBlock, expectAccessible, field, link, portalLink, startBrowser } from './browser.ts';

const [system, browser] = await Promise.all([startSystem({}, ['api', 'worker']), startBrowser()]);

const bare = { body: '{{data}}', headers: { "X-It's": 'a/b({{signature}})', 'X-Time': '{{timestamp_iso}}' } };
await ok(system.admin.put('/formats/in-headers', { ...bare, signed: "'\\\n{{url}}{{timestamp_iso}}{{body}}" }));
await ok(system.admin.put('/formats/in-body', { ...bare, signed: '{{data.name}}{{body}}' }));
for (const [name, value] of [
  ['iso', '{{timestamp_iso}}:{{signature}}'],
  ['three', '{{id}}/{{timestamp_iso}}/{{signature}}'],
])
  await ok(
    system.admin.put(`/formats/${name}`, { ...bare, signed: '{{timestamp_iso}}{{body}}', headers: { 'X-All': value } }),
  );

test.each(['standard-ed25519', 'in-headers', 'in-body', 'iso', 'three'])(
  'the snippet fits the %s format',
  async (format) => {
    const [receiver, workspace] = [await startReceiver(), await system.workspace({ policy: { formats: [format] } })];
    const page = await browser.open(await portalLink(workspace));
    await link(page, 'Add endpoint').click();
    await field(page, 'URL').fill(receiver.url);
    await page.getByText('Advanced').click();
    await page.getByLabel('Signature format').selectOption(format);
    await button(page, 'Add endpoint').click();
    const key = await codeBlock(page, format === 'standard-ed25519' ? 'Public key' : 'Signing secret');
    const source = await codeBlock(page, 'Node.js');
    await expectAccessible(page);

    await button(page, 'Go').click();
    expect(await codeBlock(page, 'Go')).toContain('func IsAuthentic');

    expect(source.match(/from '.*'/g)).toEqual(["from 'node:crypto'"]);
    const file = join(temporaryFolder(), 'snippet.mjs');
    writeFileSync(file, source);
    const { isAuthentic } = await import(file);
    await workspace.publish('invoice.paid', { name: 'Zoë' });
    const [{ raw, body, headers }] = await receiver.received();
    expect(isAuthentic(raw, headers, key)).toBe(true);
    expect([isAuthentic(`${body} `, headers, key), isAuthentic(raw, {}, key)]).toEqual([false, false]);
  },
);
