import { readFileSync } from 'node:fs';
import { verify } from '@hookline/signing';
import { ok } from '../support/caller.ts';
import { runHookline } from '../support/process.ts';
import { startReceiver } from '../support/receiver.ts';
import { admin, clock, setUp, system } from '../support/stage.ts';
import { connectSql, createDatabase, startSystem } from '../support/system.ts';
import { startTokenServer } from '../support/token-server.ts';

const refusal = ({ status, body }) => `${status} ${body?.error?.message}`;
const QUERY = '?code=T0KEN%2Fof+ours==&tag=a&tag=b&BARE&dG9rZW4td2l0aG91dC1uYW1lcw==';
const MASKED = '?code=********&tag=********&tag=********&********&********';

async function withQuery(answer = 200, query = QUERY) {
  const stage = await setUp({}, answer);
  const patch = (fields) => stage.workspace.patch(stage.endpoint.path, fields);
  await ok(patch({ url: stage.receiver.url + query }));
  const { key } = await ok(admin.post(`/workspaces/${stage.workspace.id}/api-keys`, { scopes: ['read'] }));
  return { ...stage, patch, reader: system.as(key) };
}

test('only a caller with write sees the values, wherever a URL is shown', async () => {
  const { workspace, endpoint, receiver, reader, send, patch } = await withQuery(500);
  const tokens = await startTokenServer();
  await ok(patch({ oauth2: { ...tokens.oauth2, token_url: tokens.url + QUERY } }));
  const [{ event_id }] = await send();
  for (const [caller, query] of [
    [workspace, QUERY],
    [reader, MASKED],
  ]) {
    const url = receiver.url + query;
    expect(await ok(caller.get(endpoint.path))).toMatchObject({ url, oauth2: { token_url: tokens.url + query } });
    for (const path of ['/webhook-endpoints', `/events/${event_id}/endpoints`])
      expect((await ok(caller.get(path))).data).toMatchObject([{ url }]);
  }
  const support = system.as((await ok(admin.post('/operator-keys', { name: 'S', role: 'support' }))).key);
  const troubled = async (caller) =>
    (await ok(caller.get('/stats/troubled-endpoints'))).data.find((each) => each.endpoint_id === endpoint.id).url;
  expect([await troubled(admin), await troubled(support)]).toEqual([receiver.url + QUERY, receiver.url + MASKED]);
});

test('the real query is sent and signed', async () => {
  const definition = { body: '{{data}}', signed: '{{url}}{{body}}', headers: { 'X-Signature': '{{signature}}' } };
  const format = await ok(admin.put('/formats/signs-url', definition));
  const { workspace, endpoint, receiver, send, patch } = await withQuery();
  await ok(admin.patch(`/workspaces/${workspace.id}`, { policy: { formats: ['signs-url'] } }));
  await ok(patch({ format: 'signs-url' }));
  await send();
  const [{ url, raw, headers }] = receiver.requests;
  expect(url).toBe(`/hook${QUERY}`);
  const options = { secret: endpoint.secret, format, url: receiver.url + QUERY, now: clock.now() };
  expect(verify(raw, headers, options).format).toBe('signs-url');
});

test('a mask that is sent back keeps its value, if there is one for this origin', async () => {
  const { workspace, endpoint, receiver, patch } = await withQuery();
  const compare = `/workspaces/${workspace.id}/webhook-endpoints/${endpoint.id}/compare`;
  const changed = async (query) => (await ok(admin.post(compare, { url: receiver.url + query }))).changed;
  expect([await changed(QUERY), await changed(MASKED), await changed('?code=new')]).toEqual([[], [], ['url']]);
  expect((await ok(patch({ url: receiver.url + MASKED }))).url).toBe(receiver.url + QUERY);
  const mixed = await ok(patch({ url: `${receiver.url}/2?tag=c&tag=********&code=${'%2A'.repeat(8)}` }));
  expect(mixed.url).toBe(`${receiver.url}/2?tag=c&tag=b&code=T0KEN%2Fof+ours==`);

  for (const answer of [
    await patch({ url: `${receiver.url}?other=********` }),
    await patch({ url: `${(await startReceiver()).url}?code=********` }),
    await workspace.post('/webhook-endpoints', { url: `${receiver.url}?code=********`, events: ['*'] }),
  ])
    expect(refusal(answer)).toMatch(/^422 url: .*stands for a stored value/);
});

test('an endpoint whose query has lost its encryption key is still shown, and takes a new URL', async () => {
  const { endpoint, receiver, read, patch } = await withQuery();
  await system.sql('UPDATE endpoints SET url = $2 WHERE id = $1', [endpoint.id, `${receiver.url}?v1.00000000.AAAA`]);
  expect((await read()).url).toBe(`${receiver.url}?********`);
  expect((await ok(patch({ url: `${receiver.url}?code=new` }))).url).toBe(`${receiver.url}?code=new`);
});

test('a 410 to the old query does not disable the endpoint', async () => {
  const { workspace, endpoint, receiver, read } = await setUp({ disable_on_410: true });
  await ok(workspace.patch(endpoint.path, { url: `${receiver.url}?code=old` }));
  const answer = receiver.holdAnswers();
  await workspace.publish();
  await receiver.received();
  await ok(workspace.patch(endpoint.path, { url: `${receiver.url}?code=new` }));
  receiver.answer = () => 200;
  answer(410);
  expect((await workspace.ended(endpoint))[0].attempts.map(({ response_status }) => response_status)).toEqual([
    410, 200,
  ]);
  expect((await read()).status).toBe('enabled');
});

test.each([200, 400])('no secret that an answer of %d repeats is stored', async (status) => {
  const { workspace, endpoint, receiver, reader, send, patch } = await withQuery(({ url, headers }, response) => {
    const password = Buffer.from(headers.authorization.slice(6), 'base64').toString().split(':')[1];
    const echo = {
      url,
      code: new URL(url, 'http://x').searchParams.get('code'),
      password,
      inUrl: encodeURIComponent(`=${password}`),
      key: headers['x-key'],
      inNestedUrl: encodeURIComponent(encodeURIComponent(`=${headers['x-key']}`)),
      signature: headers['hookline-signature'].split('v1=')[1],
      secret: endpoint.secret,
      note: 'version 1 of k3y4567890',
    };
    const repeated = { location: url, 'x-got': echo.key, 'x-signed': echo.signature };
    response.writeHead(status, repeated).end(JSON.stringify(echo));
  });
  const url = `${receiver.url.replace('//', '//user:p%40%C3%A4%22s@')}?code=T0K%2FEN&v=1`;
  await ok(patch({ url, headers: { 'X-Key': 'k3y4567' } }));
  const [{ id }] = await send();
  for (const caller of [reader, workspace]) {
    const [attempt] = (await ok(caller.get(`/deliveries/${id}`))).attempts;
    const hidden = '********';
    expect(JSON.parse(attempt.response_body)).toEqual({
      url: `/hook?code=${hidden}&v=1`,
      code: hidden,
      password: hidden,
      inUrl: `%3D${hidden}`,
      key: hidden,
      inNestedUrl: `%253D${hidden}`,
      signature: hidden,
      secret: hidden,
      note: 'version 1 of k3y4567890',
    });
    expect(attempt.response_headers).toEqual(
      status === 200 ? null : expect.objectContaining({ location: hidden, 'x-got': hidden, 'x-signed': hidden }),
    );
  }
});

test.each(['0.1.0', '0.2.0'])('the upgrade from %s encrypts queries, and masks them in the log', async (release) => {
  const read = (name) => readFileSync(`test/fixtures/releases/${release}/${name}`, 'utf8');
  const { encryptionKey, key } = JSON.parse(read('facts.json'));
  const env = { DATABASE_URL: await createDatabase('template0'), HOOKLINE_ENCRYPTION_KEY: encryptionKey };
  await connectSql(env.DATABASE_URL)(read('database.sql'));
  const sql = connectSql(env.DATABASE_URL);
  await sql(`UPDATE public.endpoints SET url = url || '?code=OLDT0KEN' WHERE url <> ''`);
  await sql(`UPDATE public.attempts SET response_body = 'No /hook?code=OLDT0KEN here'`);
  if (release !== '0.1.0') {
    await sql(`UPDATE public.endpoints SET oauth2 = replace(oauth2, '/token', '/token?key=OLDT0KEN')`);
    await sql(`UPDATE public.attempts SET headers = replace(headers, '"response":{', '"response":{"at":"=OLDT0KEN",')`);
  }
  expect(await runHookline(['migrate'], { env })).toMatchObject({ code: 0 });

  const tables = await sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'");
  const rows = await Promise.all(tables.map(({ tablename }) => sql(`SELECT t::text FROM public.${tablename} t`)));
  expect(JSON.stringify(rows)).not.toMatch(new RegExp(`OLDT0KEN|${Buffer.from('OLDT0KEN').toString('hex')}`));
  const caller = (await startSystem(env, ['api'])).as(key);
  const { data: endpoints } = await ok(caller.get('/webhook-endpoints'));
  expect(new Set(endpoints.map(({ url }) => new URL(url).search))).toEqual(new Set(['?code=OLDT0KEN']));
  const { data: log } = await ok(caller.get(`/webhook-endpoints/${endpoints[0].id}/deliveries?status=delivered`));
  expect((await ok(caller.get(`/deliveries/${log[0].id}`))).attempts[0].response_body).toBe(
    'No /hook?code=******** here',
  );
});
