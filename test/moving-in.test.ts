// Follows docs/guides/moving-in.md: every block of code on the page is run, with only the addresses replaced.
import { createHmac } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { ok } from './support/caller.ts';
import { startProcess } from './support/process.ts';
import { startReceiver } from './support/receiver.ts';
import { temporaryFolder } from './support/servers.ts';
import { ADMIN_KEY, connectSql, createDatabase, startSystem } from './support/system.ts';
import { until } from './support/until.ts';

/** The customer's code, which knows nothing of Hookline. */
function oldReceiver(secret, handled) {
  const seen = new Set();
  return ({ headers, body }) => {
    const time = headers['x-shop-time'];
    const expected = createHmac('sha256', secret).update(`${time}:${body}`).digest('base64');
    if (headers['x-shop-signature'] !== expected || Math.abs(Date.now() / 1000 - time) > 300) return 401;
    const { event_id, event, payload } = JSON.parse(body);
    if (!seen.has(event_id)) handled.push(`${event_id} ${event} ${payload.total}`);
    seen.add(event_id);
    return 200;
  };
}

test('a receiver of the old sender works unchanged before and after the move', async () => {
  const [system, shopUrl, cwd, handled] = [
    await startSystem(),
    await createDatabase('template0'),
    temporaryFolder(),
    [],
  ];
  const secret = 's3cr3t-12-ch';
  const receiver = await startReceiver(oldReceiver(secret, handled));
  const page = readFileSync('docs/guides/moving-in.md', 'utf8')
    .replace('https://example.com/hooks', `${receiver.url}/hooks`)
    .replace('postgres://shop@db/shop', shopUrl);
  const blocks = Array.from(page.matchAll(/^```\w+\n(.*?)^```/gms), ([, code]) => code);
  const [sender, format, putFormat, customers, firstImport, update, relay, insert, pending, handOver, ...rest] = blocks;
  expect(rest).toEqual([]);

  const save = (name, text) => writeFileSync(join(cwd, name), text, { mode: 0o755 });
  save('hookline', `#!/bin/sh\nexec '${process.execPath}' '${resolve('dist/hookline.js')}' "$@"\n`);
  // The tests do not need Postgres's own client, so the SQL goes by way of a file.
  save(
    'psql',
    '#!/bin/sh\ncat > piped.tmp && mv piped.tmp piped.sql && echo piped && until [ -e ran ]; do sleep 0.1; done\n',
  );
  const env = { PATH: `${cwd}:${process.env.PATH}`, HOOKLINE_URL: system.url, HOOKLINE_ADMIN_KEY: ADMIN_KEY };
  const start = (script) => startProcess('sh', ['-ec', script], { cwd, env });
  async function run(running) {
    if ((await running.exited) !== 0) throw new Error(running.output());
    return running.output();
  }

  const event = { id: 'shop_evt_1001', type: 'order.paid', data: { order: 1001, total: '15.00' } };
  const given = `const [event, hook] = ${JSON.stringify([event, { url: receiver.url, secret }])};`;
  save('sender.mjs', `import { createHmac } from 'node:crypto';\n${given}\n${sender}`);
  await run(startProcess(process.execPath, ['sender.mjs'], { cwd }));
  expect(handled).toEqual(['shop_evt_1001 order.paid 15.00']);

  save('shop.json', format);
  expect(await run(start(putFormat))).toContain('"name":"shop"');
  save('customers.jsonl', customers);
  expect(await run(start(firstImport))).toMatch(/2 new.*2 created/s);
  save('customers.jsonl', customers.replace('/hooks', '/moved'));
  expect(await run(start(update))).toMatch(/updated +endpoint \w+ in cus_17: url/);

  const [relaying, shop] = [start(relay), connectSql(shopUrl)];
  await relaying.printed(/piped/);
  await shop(readFileSync(join(cwd, 'piped.sql'), 'utf8'));
  save('ran', '');
  await shop(insert);
  await receiver.received(2);
  save('pending.jsonl', pending);
  await run(start(handOver));

  const customer = system.as('shop_live_5b1f0c7e92d84a36');
  const [{ id }] = (await ok(customer.get('/webhook-endpoints'))).data;
  await until(
    async () => (await ok(customer.get(`/webhook-endpoints/${id}/deliveries?status=delivered`))).data.length === 3,
  );
  expect(handled).toEqual([
    'shop_evt_1001 order.paid 15.00',
    'shop_evt_1003 order.paid 49.00',
    'shop_evt_1002 order.paid 20.00',
  ]);
  const [old, ...sent] = receiver.requests;
  expect(sent.map(({ body }) => body)).toContain(old.body);
});
