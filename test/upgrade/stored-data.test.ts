import { readdirSync, readFileSync } from 'node:fs';
import { verify } from '@hookline/signing';
import { ok } from '../support/caller.ts';
import { runHookline } from '../support/process.ts';
import { startReceiver } from '../support/receiver.ts';
import { connectSql, createDatabase, startSystem } from '../support/system.ts';

const RELEASES = 'test/fixtures/releases';

/** A line for each route, parameter, field, status and choice, with `!` where a field is required. */
function promisesOf(document) {
  function* walk(node, path) {
    if (node.$ref) return yield* walk(document.components.schemas[node.$ref.split('/').at(-1)], path);
    for (const each of node.anyOf ?? []) yield* walk(each, path);
    for (const choice of node.enum ?? [node.type ?? []].flat()) yield `${path} = ${choice}`;
    for (const name of node.required ?? []) yield `${path}.${name} !`;
    for (const [name, field] of Object.entries(node.properties ?? {}))
      yield* [`${path}.${name}`, ...walk(field, `${path}.${name}`)];
    if (node.items) yield* walk(node.items, `${path}[]`);
  }
  const schemaOf = (part) => part?.content?.['application/json'].schema ?? {};
  return Object.entries(document.paths).flatMap(([path, methods]) =>
    Object.entries(methods).flatMap(([method, { parameters, requestBody, responses }]) => [
      ...parameters.flatMap(({ name, schema }) => [...walk(schema, `${method} ${path} takes ${name}`)]),
      ...walk(schemaOf(requestBody), `${method} ${path} takes body`),
      ...Object.entries(responses).flatMap(([status, response]) => [
        `${method} ${path} gives ${status}`,
        ...walk(schemaOf(response), `${method} ${path} gives ${status}`),
      ]),
    ]),
  );
}

describe.each(readdirSync(RELEASES))('from release %s', (release) => {
  const read = (name) => readFileSync(`${RELEASES}/${release}/${name}`, 'utf8');
  const {
    encryptionKey,
    publicUrl,
    key,
    secrets,
    pendingData,
    answers,
    operatorKey,
    operatorAnswers = {},
  } = JSON.parse(read('facts.json'));
  let system;

  beforeAll(async () => {
    const DATABASE_URL = await createDatabase('template0');
    await connectSql(DATABASE_URL)(read('database.sql'));
    const env = { DATABASE_URL, HOOKLINE_ENCRYPTION_KEY: encryptionKey };
    expect(await runHookline(['migrate'], { env })).toMatchObject({ code: 0 });
    system = await startSystem({ ...env, HOOKLINE_PUBLIC_URL: publicUrl }, ['api']);
  });

  test('no route, field or choice has gone, and no request needs more', async () => {
    const [then, now] = [JSON.parse(read('openapi.json')), await ok(system.admin.get('~/openapi.json'))].map(
      promisesOf,
    );
    const [had, has] = [new Set(then), new Set(now)];
    const isDemand = (line) => / takes .* !$/.test(line);
    expect(then.length).toBeGreaterThan(1000);
    // An answer that is no longer null breaks no reader.
    const isNullAnswer = (line) => / gives .* = null$/.test(line);
    expect(then.filter((line) => !isDemand(line) && !isNullAnswer(line) && !has.has(line))).toEqual([]);
    const hadParent = (line) => had.has(`${line.replace(/\.\w+ !$/, '')} = object`);
    expect(now.filter((line) => isDemand(line) && hadParent(line) && !had.has(line))).toEqual([]);
  });

  test("a workspace's payload version is the day on which it was made", async () => {
    const { data } = await ok(system.admin.get('/workspaces'));
    expect(data.length).toBeGreaterThan(1);
    expect(data.map((each) => each.payload_version)).toEqual(data.map((each) => each.created_at.slice(0, 10)));
  });

  test('with no encryption key, or a wrong one, `migrate` changes nothing', async () => {
    const DATABASE_URL = await createDatabase('template0');
    const sql = connectSql(DATABASE_URL);
    await sql(read('database.sql'));
    // The newest release would have nothing to apply otherwise.
    await sql('DELETE FROM public._prisma_migrations WHERE migration_name > $1', ['20261229']);
    const ledger = () => sql('SELECT * FROM public._prisma_migrations ORDER BY id');
    const before = await ledger();
    for (const HOOKLINE_ENCRYPTION_KEY of [undefined, Buffer.alloc(32, 7).toString('base64')]) {
      expect(await runHookline(['migrate'], { env: { DATABASE_URL, HOOKLINE_ENCRYPTION_KEY } })).toEqual({
        code: 1,
        stdout: '',
        stderr: expect.stringMatching(/Nothing was changed.*HOOKLINE_ENCRYPTION_KEY/),
      });
      expect(await ledger()).toEqual(before);
    }
  });

  test('no migration has been edited', async () => {
    const applied = 'SELECT migration_name, checksum FROM _prisma_migrations ORDER BY 1';
    expect(await system.sql(applied)).toEqual(await connectSql(await createDatabase())(applied));
  });

  test('the data is whole, and the pending deliveries go out', async () => {
    const caller = system.as(key);
    for (const [path, answer] of Object.entries(answers)) expect(await ok(caller.get(path))).toMatchObject(answer);
    for (const [path, answer] of Object.entries(operatorAnswers))
      expect(await ok(system.as(operatorKey).get(path))).toMatchObject(answer);
    expect((await caller.post('/events', { type: 'invoice.paid', data: {}, idempotency_key: 'first' })).status).toBe(
      200,
    );

    const receiver = await startReceiver();
    await system.sql(`UPDATE endpoints SET url = $1 || '/' || format`, [receiver.url]);
    await Promise.all([system.run('worker'), system.run('janitor')]);
    const requests = await receiver.received(3);
    for (const [format, ofFormat] of Object.entries(secrets)) {
      const { raw, body, headers } = requests.find(({ url }) => url.endsWith(format));
      expect(body).toContain(`"data":${pendingData}}`);
      for (const secret of ofFormat) expect(verify(raw, headers, { secret }).format).toBe(format);
      if (format === 'combined')
        expect(headers).toMatchObject({ 'x-team': 'blue', authorization: `Basic ${btoa('user:password')}` });
    }
  });
});
