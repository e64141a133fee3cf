import { createServer } from 'node:http';
import pg from 'pg';
import { ok } from '../../../test/support/caller.ts';
import { onCleanUp } from '../../../test/support/clean-up.ts';
import { createOutbox, publishedData } from '../../../test/support/outbox.ts';
import { runHookline } from '../../../test/support/process.ts';
import { listenOnLoopback } from '../../../test/support/receiver.ts';
import { ADMIN_KEY, connectSql, createDatabase, startSystem } from '../../../test/support/system.ts';
import { until } from '../../../test/support/until.ts';
import { TABLE_SQL } from '../src/table.ts';

const [system, outbox] = await Promise.all([startSystem({}, ['api']), createOutbox()]);
const settings = { HOOKLINE_URL: system.url, HOOKLINE_OUTBOX_URL: outbox.url, HOOKLINE_METRICS_PORT: '0' };
const relay = await system.run('relay', settings);

const INSERT = 'INSERT INTO hookline_outbox (workspace_id, type, data, idempotency_key) VALUES ($1, $2, $3, $4)';
const insert = (id, data, type = 't', key = null) => outbox.sql(INSERT, [id, type, data, key]);
const published = async ({ id }) => (await outbox.drained(id), publishedData(system, id));

async function begin(url) {
  const client = new pg.Client(url).on('error', () => {});
  await client.connect();
  onCleanUp(() => client.end());
  await client.query('BEGIN');
  return client;
}

test('a row is published with its bytes and keys, and deleted', async () => {
  const workspace = await system.workspace();
  const data = '{"z": 12345678901234567890.10,  "a": "é\\u0000"}';
  await outbox.sql(
    `INSERT INTO hookline_outbox (workspace_id, type, data, idempotency_key, resource_id, ordering_key)
     VALUES ($1, 'invoice.paid', $2, 'own', 'inv_1', 'cus_1'), ($1, 't', '1', NULL, NULL, NULL)`,
    [workspace.id, data],
  );
  expect(await published(workspace)).toEqual([data, '1']);
  expect(await system.sql('SELECT idempotency_key, resource_id, ordering_key FROM events ORDER BY sequence')).toEqual([
    { idempotency_key: 'own', resource_id: 'inv_1', ordering_key: 'cus_1' },
    { idempotency_key: expect.stringMatching(/^[\da-f-]{36}$/), resource_id: null, ordering_key: null },
  ]);
  expect(await outbox.sql('SELECT FROM hookline_outbox')).toEqual([]);
});

test('data_before is published with its bytes, also from a column that is added while the relay runs', async () => {
  const workspace = await system.workspace({ payload_version: '2020-01-01' });
  await outbox.sql('ALTER TABLE hookline_outbox DROP COLUMN data_before');
  await insert(workspace.id, '"without"');
  await outbox.drained(workspace.id);
  await outbox.sql('ALTER TABLE hookline_outbox ADD COLUMN data_before text');
  const tooLarge = JSON.stringify({ '2021-01-01': 'x'.repeat(3_000_000) });
  for (const before of ['{"2021', '{"soon": 1}', tooLarge, '{"2021-01-01": {"n":  1.10}}'])
    await outbox.sql("INSERT INTO hookline_outbox (workspace_id, type, data, data_before) VALUES ($1, 't', '2', $2)", [
      workspace.id,
      before,
    ]);
  await outbox.drained(workspace.id);
  expect((await workspace.get('/events')).text).toMatch(/"data":"without"}.*"data":{"n":  1\.10}}]/);
  const refused = await outbox.sql(
    'WITH gone AS (DELETE FROM hookline_outbox RETURNING *) SELECT error FROM gone ORDER BY id',
  );
  expect(refused.map(({ error }) => error)).toEqual([
    expect.stringMatching(/^data_before: not valid JSON/),
    'data_before.soon: expected a date, such as 2027-03-01',
    expect.stringMatching(/^data_before: 3000018 bytes; 1048576/),
  ]);
});

test('a late commit is published, and a rollback is not', async () => {
  const workspace = await system.workspace();
  const [late, undone] = [await begin(outbox.url), await begin(outbox.url)];
  await late.query(INSERT, [workspace.id, 't', '"late"', null]);
  await undone.query(INSERT, [workspace.id, 't', '"undone"', null]);
  await insert(workspace.id, '"early"');
  expect(await published(workspace)).toEqual(['"early"']);
  await Promise.all([late.query('COMMIT'), undone.query('ROLLBACK')]);
  expect(await published(workspace)).toEqual(['"early"', '"late"']);
});

test('a wrong row stays with the field and the fix, holds up no other, and is sent once it is cleared', async () => {
  const workspace = await system.workspace();
  const { id } = workspace;
  await ok(system.admin.put('/event-types/counted', { description: '', schema: { type: 'integer' } }));
  const longId = Array.from({ length: 500 }, () => crypto.randomUUID()).join('');
  const rows = [
    [[id, 't', '1', 'k']],
    [[id, 't', '{"a": 1', null], /^data: not valid JSON.*set it to one JSON value/],
    [[id, 't', '1},{"type":"t","data":2', null], /^data: not valid JSON/],
    [[id, 't', null, null], /^data: is NULL; set it/],
    [[id, 't', `"${'x'.repeat(1 << 20)}"`, null], /^data: 1048578 bytes.*Send a link/],
    [[id, 't', '['.repeat(200) + ']'.repeat(200), null], /^data: nested 200 levels/],
    [[id, null, '{}', null], /^type: is NULL; set it/],
    [[id, 'two words', '{}', null], /^type: expected/],
    [[id, 't', '2', 'k'], /^idempotency_key: .*Use a new key/],
    [[id, 't', '2', 'k'.repeat(300)], /^idempotency_key: /],
    [[id, 'counted', '"three"', null], /^data.*by the schema of counted/],
    [[null, 't', '{}', null], /^workspace_id: is NULL; set it/],
    [['', 't', '{}', null], /^workspace_id: expected/],
    [[longId, 't', '{}', null], /^workspace_id: expected/],
    [['later', 't', '"waited"', null], /^workspace_id: There is no workspace "later". Create/],
    [[id, 't', '\ufeff3\r\n', null]],
  ];
  const transaction = await begin(outbox.url);
  for (const [values] of rows) await transaction.query(INSERT, values);
  await transaction.query('COMMIT');
  await outbox.drained();
  expect(await published(workspace)).toEqual(['1', '3']);
  expect(await outbox.sql('SELECT error FROM hookline_outbox ORDER BY id')).toEqual(
    rows.flatMap(([, error]) => (error ? { error: expect.stringMatching(error) } : [])),
  );
  const metrics = await (await fetch(`${relay.metricsUrl}/metrics`)).text();
  expect(metrics).toContain('hookline_outbox_rows{state="refused"} 14');
  expect(metrics).toContain('hookline_relay_lag_seconds 0\n');

  const later = await system.workspace({ id: 'later' });
  await outbox.sql(`UPDATE hookline_outbox SET error = NULL WHERE workspace_id = 'later'`);
  expect(await published(later)).toEqual(['"waited"']);
});

test('large rows and more workspaces than a batch holds all get through', async () => {
  const workspace = await system.workspace();
  const large = [1, 2, 3, 4, 5].map((n) => `"${String(n).repeat(1_000_000)}"`);
  await outbox.sql(`INSERT INTO hookline_outbox (workspace_id, type, data) SELECT $1, 't', unnest($2::text[])`, [
    workspace.id,
    large,
  ]);
  await outbox.sql(
    `INSERT INTO hookline_outbox (workspace_id, type, data) SELECT 'none_' || n, 't', '1' FROM generate_series(1, 300) n`,
  );
  await outbox.drained();
  expect((await published(workspace)).join() === large.join()).toBe(true);
});

test('a workspace that cannot be published to holds up no other, and keeps its order', async () => {
  const [locked, free] = [await system.workspace(), await system.workspace()];
  const lock = await begin(system.env.DATABASE_URL);
  await lock.query(
    'SELECT FROM workspace_counters WHERE workspace_key = (SELECT key FROM workspaces WHERE id = $1) FOR UPDATE',
    [locked.id],
  );
  await outbox.sql(
    `INSERT INTO hookline_outbox (workspace_id, type, data)
     SELECT CASE WHEN n <= 1500 THEN $1 ELSE $2 END, 't', n FROM generate_series(1, 1502) n`,
    [locked.id, free.id],
  );
  expect(await published(free)).toEqual(['1501', '1502']);
  expect(await publishedData(system, locked.id)).toEqual([]);
  await lock.query('ROLLBACK');
  expect(await published(locked)).toEqual(Array.from({ length: 1500 }, (_, n) => String(n + 1)));
});

test("a key's fault marks no row, and shows in the health check", async () => {
  const [own, other, second] = [await system.workspace(), await system.workspace(), await createOutbox()];
  await second.insertMany(other.id, 2);
  await second.insertMany(own.id, 2);
  const keyed = await system.run('relay', { ...settings, HOOKLINE_OUTBOX_URL: second.url, HOOKLINE_KEY: own.key });
  await second.drained(own.id);
  const readiness = async () => (await fetch(`${keyed.metricsUrl}/readyz`)).json();
  expect(await readiness()).toEqual({ status: 'ready', postgres: 'up', api: 'up' });
  await keyed.printed(/may name only its own workspace/);

  const [{ id }] = (await ok(system.admin.get(`/workspaces/${own.id}/api-keys`))).data;
  await ok(system.admin.delete(`/workspaces/${own.id}/api-keys/${id}`));
  await second.insertMany(own.id, 1);
  await until(async () => (await readiness()).api === 'down');
  expect(await keyed.stop()).toBe(0);
  expect(await second.sql('SELECT error FROM hookline_outbox')).toEqual(Array(3).fill({ error: null }));
});

test("a success that is not Hookline's deletes no row", async () => {
  const second = await createOutbox();
  await second.insertMany('any', 2);
  const other = createServer((_request, response) => {
    response.writeHead(200, { 'content-type': 'application/json' }).end('{"ok": true}');
  });
  const HOOKLINE_URL = `http://127.0.0.1:${await listenOnLoopback(other)}`;
  const misled = await system.run('relay', { HOOKLINE_URL, HOOKLINE_OUTBOX_URL: second.url });
  await misled.printed(/no receipt.*Check the URL/);
  await misled.stop();
  expect(await second.sql('SELECT error FROM hookline_outbox')).toEqual(Array(2).fill({ error: null }));
});

test('row-level security stops it with a fix that works', async () => {
  const [workspace, second] = [await system.workspace(), await createOutbox()];
  const url = Object.assign(new URL(second.url), { username: workspace.id, password: 'password' });
  await second.sql(`CREATE ROLE ${url.username} LOGIN PASSWORD '${url.password}';
    GRANT SELECT, UPDATE, DELETE ON hookline_outbox TO ${url.username};
    ALTER TABLE hookline_outbox ENABLE ROW LEVEL SECURITY`);
  await second.insertMany(workspace.id, 1);
  const env = { ...settings, HOOKLINE_KEY: ADMIN_KEY, HOOKLINE_OUTBOX_URL: url.href };
  const { stderr } = await runHookline(['relay'], { env });
  await second.sql(/row-level security.* Run: (.*)/.exec(stderr)[1].replace('<user>', url.username));
  const allowed = await system.run('relay', env);
  await second.drained();
  await allowed.stop();
  expect(await publishedData(system, workspace.id)).toEqual(['{"n" : 1}']);
});

test('a wrong setting stops it with the fix', async () => {
  const run = (env) => runHookline(['relay'], { env: { ...settings, HOOKLINE_KEY: ADMIN_KEY, ...env } });
  const stopped = (pattern) => ({ code: 1, stdout: '', stderr: expect.stringMatching(pattern) });
  expect(await run({ HOOKLINE_OUTBOX_URL: '' })).toEqual(stopped(/^HOOKLINE_OUTBOX_URL is not set/));
  expect(await run({ HOOKLINE_OUTBOX_URL: await createDatabase() })).toEqual(stopped(/--print-sql/));
  expect(await run({ HOOKLINE_KEY: 'wrong' })).toEqual(stopped(/refuses the key/));
});

test.each([
  ['DROP id, ADD id uuid DEFAULT gen_random_uuid()', /column id .* is uuid. Make it bigint/],
  ['DROP workspace_id, ADD workspace_id bigint', /column workspace_id .* is bigint. Make it text/],
  ['ALTER default_key TYPE text', /column default_key .* is text. Make it uuid/],
  ['ALTER error TYPE varchar(255)', /column error .* is character varying\(255\). Make it text/],
  ['DROP resource_id', /"resource_id" does not exist. Add the column/],
])('a table changed by %s stops it with the fix', async (change, message) => {
  const url = await createDatabase('template0');
  await connectSql(url)(`${TABLE_SQL} ALTER TABLE hookline_outbox ${change}`);
  const env = { ...settings, HOOKLINE_KEY: ADMIN_KEY, HOOKLINE_OUTBOX_URL: url };
  expect(await runHookline(['relay'], { env })).toEqual({
    code: 1,
    stdout: '',
    stderr: expect.stringMatching(message),
  });
});

test('a table with other types that fit is relayed', async () => {
  const [workspace, second] = [await system.workspace(), await createOutbox()];
  await second.sql(`ALTER TABLE hookline_outbox ALTER id TYPE int, ALTER workspace_id TYPE varchar(255),
    ALTER data TYPE json USING data::json, ALTER error TYPE varchar, ADD created_at timestamptz`);
  await second.insertMany(workspace.id, 1);
  const other = await system.run('relay', { ...settings, HOOKLINE_OUTBOX_URL: second.url });
  await second.drained();
  await other.stop();
  expect(await publishedData(system, workspace.id)).toEqual(['{"n" : 1}']);
});

describe.each([
  ['SQL_ASCII', 'e9', /^workspace_id: not valid UTF-8/, /^data: not valid UTF-8/],
  ['WIN1252', '81', /^row: .*0x81.*WIN1252/, /^row: .*0x81.*WIN1252/],
])('in a database in %s', (encoding, byte, ofWorkspace, ofData) => {
  test('a row with a byte that is no character gets an error, and the others go whole', async () => {
    const workspace = await system.workspace();
    const name = `outbox_${workspace.id}`;
    await outbox.sql(`CREATE DATABASE ${name} TEMPLATE template0 ENCODING '${encoding}'`);
    const url = outbox.url.replace(/\w+$/, name);
    const sql = connectSql(url);
    const wrong = `convert_from('\\x${byte}', '${encoding}')`;
    const keys = ['1', '2'].map((last) => 'é'.repeat(200) + last);
    await sql(`${TABLE_SQL} INSERT INTO hookline_outbox (workspace_id, type, data, idempotency_key) VALUES
      ('a' || ${wrong}, 't', '0', NULL), ('${workspace.id}', 't', '"é"', '${keys[0]}'),
      ('${workspace.id}', 't', '"' || ${wrong} || '"', NULL), ('${workspace.id}', 't', '"é"', '${keys[1]}')`);
    const other = await system.run('relay', { ...settings, HOOKLINE_OUTBOX_URL: url });
    await until(async () => (await sql('SELECT FROM hookline_outbox WHERE error IS NULL')).length === 0);
    await other.stop();
    expect(await sql('SELECT error FROM hookline_outbox ORDER BY id')).toEqual(
      [ofWorkspace, ofData].map((pattern) => ({ error: expect.stringMatching(pattern) })),
    );
    expect(await publishedData(system, workspace.id)).toEqual(['"é"', '"é"']);
    for (const idempotency_key of keys)
      expect((await workspace.post('/events', { type: 't', data: 'é', idempotency_key })).status).toBe(200);
  });
});
