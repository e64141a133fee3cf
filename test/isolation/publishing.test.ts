import { once } from 'node:events';
import http from 'node:http';
import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib';
import pg from 'pg';
import { ok } from '../support/caller.ts';
import { onCleanUp } from '../support/clean-up.ts';
import { startClockedSystem } from '../support/clocked-system.ts';
import { startReceiver } from '../support/receiver.ts';
import { until } from '../support/until.ts';

const MIB = 2 ** 20;
const system = await startClockedSystem();
const { admin, clock, sql } = system;
const bystander = await system.workspace();
const event = (data, type = 't') => `{"type":"${type}","data":${data}}`;
const feedOf = async (workspace) => (await ok(workspace.get('/events'))).data.map(({ data }) => data);

/** Gives the request's promise, with `ended` set once it has. */
function watched(request) {
  const promise = Object.assign(
    request.finally(() => (promise.ended = true)),
    { ended: false },
  );
  return promise;
}

/** Gives the function that lets go. */
async function lockCounters(...workspaces) {
  const client = new pg.Client(system.env.DATABASE_URL);
  await client.connect();
  onCleanUp(() => client.end());
  await client.query('BEGIN');
  await client.query(
    `UPDATE workspace_counters SET settings_version = settings_version + 1
     WHERE workspace_key IN (SELECT key FROM workspaces WHERE id = ANY($1))`,
    [workspaces.map(({ id }) => id)],
  );
  return () => client.query('COMMIT');
}

const someoneWaitsForLock = () =>
  until(
    async () =>
      (await sql(`SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`))
        .length > 0,
  );

/** Starts a request whose body the test sends, or withholds. */
function upload({ key }, path, headers = {}) {
  const request = http.request(`${system.url}/api/v1${path}`, {
    method: 'POST',
    agent: false,
    headers: { authorization: `Bearer ${key}`, connection: 'keep-alive', ...headers },
  });
  const answer = watched(
    once(request, 'response').then(
      ([response]) => response.resume(),
      (error) => error,
    ),
  );
  request.on('error', () => {}).flushHeaders();
  onCleanUp(() => request.destroy());
  return Object.assign(request, { answer });
}

describe('a locked counter', () => {
  test('holds up its own workspace alone, however many are locked, and loses nothing', async () => {
    const locked = await Promise.all(Array.from({ length: 30 }, () => system.workspace()));
    const letGo = await lockCounters(...locked);
    const waiting = locked.flatMap((workspace) => [1, 2].map(() => watched(workspace.publish())));
    await someoneWaitsForLock();
    await bystander.publish();
    await bystander.publishMany(100);
    expect(waiting.some(({ ended }) => ended)).toBe(false);
    await letGo();
    const sequences = (await Promise.all(waiting)).map(({ sequence }) => sequence);
    expect(sequences.sort((a, b) => a - b)).toEqual([...Array(30).fill(1), ...Array(30).fill(2)]);
  });

  test('keeps all of a mixed batch back, and not the other workspaces in it', async () => {
    const [free, locked] = [await system.workspace(), await system.workspace()];
    const letGo = await lockCounters(locked);
    const events = [free, locked].map(({ id }) => ({ type: 't', data: 'batch', workspace_id: id }));
    const batch = ok(admin.post('/events/batch', { events }));
    await someoneWaitsForLock();
    await free.publish('t', 'single');
    expect(await feedOf(free)).toEqual(['single']);
    await letGo();
    await batch;
    expect([await feedOf(free), await feedOf(locked)]).toEqual([['single', 'batch'], ['batch']]);
  });

  test('is a 503 with Retry-After if it stays locked', async () => {
    const workspace = await system.workspace();
    const letGo = await lockCounters(workspace);
    const { status, headers } = await workspace.post('/events', event(1));
    await letGo();
    expect([status, headers.get('retry-after'), await feedOf(workspace)]).toEqual([503, '1', []]);
  });
});

test('mixed batches, single events and changes at once store each event once, with no gap', async () => {
  const workspaces = await Promise.all([1, 2, 3].map(() => system.workspace()));
  const receiver = await startReceiver();
  const endpoints = await Promise.all(workspaces.map((workspace) => workspace.addEndpoint(receiver)));
  const second = await system.run('api');
  const rounds = async (work) => {
    for (let n = 0; n < 20; n++) await work(n);
  };
  const batch = (url, order) =>
    rounds(async () => {
      const response = await fetch(`${url}/api/v1/events/batch`, {
        method: 'POST',
        headers: { authorization: `Bearer ${system.env.HOOKLINE_ADMIN_KEY}` },
        body: JSON.stringify({ events: order.map(({ id }) => ({ type: 't', data: 1, workspace_id: id })) }),
      });
      expect([response.status, (await response.json()).data?.length]).toEqual([202, 3]);
    });
  await Promise.all([
    ...[system.url, second.url].flatMap((url) => [batch(url, workspaces), batch(url, workspaces.toReversed())]),
    ...workspaces.map((workspace) => rounds(() => workspace.publish())),
    ...workspaces.map((each, n) => rounds((round) => ok(each.patch(endpoints[n].path, { description: `${round}` })))),
  ]);
  for (const [n, workspace] of workspaces.entries()) {
    const { data } = await ok(workspace.get('/events?limit=500'));
    expect(data.map(({ sequence }) => sequence)).toEqual(Array.from({ length: 100 }, (_, index) => index + 1));
    expect(await workspace.deliveries(endpoints[n])).toHaveLength(100);
  }
});

describe('a body', () => {
  test.each([
    ['8 million [', '['.repeat(8 * MIB), 400, 'not valid JSON'],
    ['4 million levels of data', `{"events":[${event('['.repeat(4 * MIB) + ']'.repeat(4 * MIB))}]}`, 413, 'events[0]'],
    ['5 million events', `{"events":[${'{},'.repeat(5 * MIB)}{}]}`, 422, '1000 events'],
    ['5 million values as a type', `{"events":[{"type":[${'{},'.repeat(5 * MIB)}{}]}]}`, 422, 'values'],
    ['a repeated field', `{"events":[${event(1)},{"type":"t","data":1,"type":"u"}]}`, 422, 'events[1].type'],
  ])('of %s is refused by name', async (_name, text, status, named) => {
    const answer = await bystander.post('/events/batch', text);
    expect([answer.status, answer.body.error.message]).toEqual([status, expect.stringContaining(named)]);
  });

  test('may have any number of values in its data', async () => {
    const events = Array(15).fill(event(`[${'{},'.repeat(340_000)}{}]`));
    expect((await ok(bystander.post('/events/batch', `{"events":[${events.join()}]}`))).data).toHaveLength(15);
  });

  describe.each([10, 1_000_000])('with events of %i bytes', (size) => {
    const data = 'x'.repeat(size);
    const text = `{"events":[${Array(3)
      .fill(event(`"${data}"`))
      .join()}]}`;
    test.each([
      ['identity', (same) => same],
      ['gzip', gzipSync],
      ['deflate', deflateSync],
      ['br', brotliCompressSync],
    ])('arrives whole in chunks, as %s', async (encoding, encode) => {
      const workspace = await system.workspace();
      const request = upload(workspace, '/events/batch', { 'content-encoding': encoding });
      request.end(encode(text));
      expect((await request.answer).statusCode).toBe(202);
      const last = await ok(workspace.get('/events?order=desc&limit=1'));
      expect(last.data).toMatchObject([{ sequence: 3, data }]);
    });
  });

  test('arrives whole in chunks of a few bytes, over many turns', async () => {
    const workspace = await system.workspace();
    const data = Array.from({ length: 20_000 }, (_, n) => n);
    const request = upload(workspace, '/events');
    for (const piece of event(JSON.stringify(data)).split(/(?=,)/)) request.write(piece);
    request.end();
    expect((await request.answer).statusCode).toBe(202);
    expect(await feedOf(workspace)).toEqual([data]);
  });

  test.each([
    ['inflates past the limit', gzipSync(Buffer.alloc(64 * MIB, ' ')), 'gzip', 413],
    ['is cut short', gzipSync(event(1)).subarray(0, 20), 'gzip', 400],
    ['has an unknown encoding', event(1), 'rot13', 400],
  ])('that %s is refused', async (_name, bytes, encoding, status) => {
    expect((await bystander.post('/events/batch', bytes, { 'content-encoding': encoding })).status).toBe(status);
  });

  test('that has not arrived after 120 s gets 408', async () => {
    const request = upload(bystander, '/events', { 'content-length': 100 });
    await until(() => (clock.advance(121), request.answer.ended));
    expect((await request.answer).statusCode).toBe(408);
  });
});

describe('uploads that are announced and never sent', () => {
  const large = `{"events":[${Array(4)
    .fill(event(`"${'x'.repeat(900_000)}"`))
    .join()}]}`;
  const stall = (workspace) => upload(workspace, '/events/batch', { 'content-length': 16 * MIB });

  test("fill their own workspace's line, which is then refused, and nobody else's", async () => {
    const workspace = await system.workspace();
    const stalled = Array.from({ length: 260 }, () => stall(workspace));
    const { statusCode, headers } = await Promise.race(stalled.map(({ answer }) => answer));
    expect([statusCode, headers['retry-after']]).toEqual([429, '1']);
    await ok(bystander.post('/events/batch', large));
    await workspace.publish();
    for (const request of stalled) request.destroy();
    await until(async () => (await workspace.post('/events/batch', large)).status === 202);
  });

  test('lose their places when several workspaces have filled the room', async () => {
    const workspaces = await Promise.all([1, 2, 3].map(() => system.workspace()));
    const stalled = workspaces.map(stall);
    await Promise.all(workspaces.map((workspace) => workspace.publish()));
    await ok(bystander.post('/events/batch', large));
    const { statusCode, headers } = await Promise.race(stalled.map(({ answer }) => answer));
    expect([statusCode, headers['retry-after']]).toEqual([503, '1']);
    for (const request of stalled) request.destroy();
  });
});

test('data that makes a pattern backtrack is refused, while others are checked and accepted', async () => {
  await ok(admin.put('/event-types/named', { description: '', schema: { type: 'string', pattern: '^(a+)+$' } }));
  const workspace = await system.workspace();
  const endless = watched(workspace.post('/events', event(`"${'a'.repeat(60)}!"`, 'named')));
  for (let count = 0; count < 20; count++) await bystander.publish('named', 'aaa');
  expect((await bystander.post('/events', event('"b"', 'named'))).body.error.message).toContain('pattern');
  expect(endless.ended).toBe(false);
  expect((await endless).body.error).toMatchObject({
    code: 'SCHEMA_MISMATCH',
    message: expect.stringMatching(/too long/),
  });
  await workspace.publish('named', 'aaa');
});

test('a new key works among a thousand wrong ones', async () => {
  const { key } = await system.workspace();
  const keys = [...Array.from({ length: 1000 }, (_, n) => `wrong-${n}`), key];
  const answers = await Promise.all(keys.map((each) => system.as(each).post('/events', event(1))));
  expect(answers.map(({ status }) => status)).toEqual([...Array(1000).fill(401), 202]);
});
