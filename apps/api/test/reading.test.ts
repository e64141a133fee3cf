import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:net';
import { Hookline } from '@hookline/client';
import { ok } from '../../../test/support/caller.ts';
import { onCleanUp } from '../../../test/support/clean-up.ts';
import { startClockedSystem } from '../../../test/support/clocked-system.ts';
import { addFailedDeliveries } from '../../../test/support/long-log.ts';
import { startReceiver } from '../../../test/support/receiver.ts';
import { until } from '../../../test/support/until.ts';

const system = await startClockedSystem();

test('a filter on a long log gives short and empty pages, and the client finds every match once', async () => {
  const workspace = await system.workspace();
  const endpoint = await workspace.addEndpoint('http://127.0.0.1:9/');
  // The newest match lies beyond the first page's window, and two lie on either side of the second's end.
  const ids = await addFailedDeliveries(system, endpoint, 13_000, [1, 5000, 5001, 8000]);
  expect(await ok(workspace.get(`${endpoint.path}/deliveries?event_type=rare`))).toMatchObject({
    data: [],
    has_more: true,
  });
  const client = new Hookline({ url: system.url, key: workspace.key });
  for (const query of [{ limit: 1 }, { limit: 50, status: 'failed' }]) {
    const found = [];
    const call = { params: { id: endpoint.id }, query: { ...query, event_type: 'rare' } };
    for await (const { id } of client.list('GET /webhook-endpoints/{id}/deliveries', call)) found.push(id);
    expect(found).toEqual(ids);
  }
});

test('an event that was sent very often is listed, and counts as arrived once any delivery has', async () => {
  const workspace = await system.workspace({ policy: { retry_schedule: [] } });
  const endpoint = await workspace.addEndpoint(await startReceiver(500));
  const event = await workspace.publish();
  await workspace.ended(endpoint);
  await addFailedDeliveries(system, endpoint, 50_000, []);
  const own = 'FROM ended_deliveries WHERE endpoint_key = (SELECT key FROM endpoints WHERE id = $1)';
  await system.sql(
    `UPDATE ended_deliveries SET event_id = (SELECT event_id ${own} AND attempt_count = 1) WHERE id IN (SELECT id ${own})`,
    [endpoint.id],
  );
  const arrivals = async (path) => (await ok(workspace.get(path))).data.map(({ arrived }) => arrived);
  const lists = [`/events/${event.id}/deliveries?limit=500`, `${endpoint.path}/deliveries?limit=500`];
  const missing = `${endpoint.path}/deliveries?limit=500&missing=true`;
  for (const path of [...lists, missing]) expect(await arrivals(path)).toEqual(Array(500).fill(false));

  await system.sql(
    `UPDATE ended_deliveries SET status = 'delivered' WHERE id = (SELECT id ${own} ORDER BY id LIMIT 1)`,
    [endpoint.id],
  );
  for (const path of lists) expect(await arrivals(path)).toEqual(Array(500).fill(true));
  expect(await arrivals(missing)).toEqual([]);
});

test.each(['asc', 'desc'])('the feed of one resource and a rare type is whole in the order %s', async (order) => {
  const [workspace, other] = [await system.workspace(), await system.workspace()];
  const rare = [1, 4000, 4001, 8001];
  await other.publish('rare', {}, { resource_id: 'r' });
  await workspace.publishMany(8001, (n) => ({ type: rare.includes(n + 1) ? 'rare' : 'usual', resource_id: 'r' }));
  const found = [];
  const client = new Hookline({ url: system.url, key: workspace.key });
  for await (const { event } of client.feed({ type: 'rare', resource_id: 'r', order })) found.push(event.sequence);
  expect(found).toEqual(order === 'asc' ? rare : rare.toReversed());
});

test("answers that are left unread stop their workspace's reads, and nothing else", async () => {
  const [workspace, other] = [await system.workspace(), await system.workspace()];
  await workspace.publishMany(2, () => ({ data: 'x'.repeat(1_000_000) }));
  const { hostname, port } = new URL(system.url);
  const sockets = [];
  const hangUp = () => sockets.forEach((socket) => socket.destroy());
  onCleanUp(hangUp);

  // Reads that wait too long are refused, and short answers fit into the socket. So each try leaves more unread.
  const refused = await until(async () => {
    const socket = connect(port, hostname).pause();
    sockets.push(socket);
    await once(socket, 'connect');
    socket.write(`GET /api/v1/events HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer ${workspace.key}\r\n\r\n`.repeat(16));
    // The key's own rate limit goes by the clock.
    system.clock.advance(1);
    const answer = await workspace.get('/webhook-endpoints');
    return answer.status === 429 && answer;
  });
  expect([refused.status, refused.headers.get('retry-after')]).toEqual([429, '1']);
  expect(refused.body.error.message).toMatch(/too many reads open/);
  // A preview reads a payload, whatever its method.
  const { path } = await workspace.addEndpoint('http://127.0.0.1:1', { events: ['none'] });
  expect((await workspace.post(`${path}/preview`, { type: 'a', data: 1 })).status).toBe(429);
  await ok(other.get('/events'));
  await workspace.publish();
  hangUp();
  await until(async () => (await workspace.get('/webhook-endpoints')).status === 200);
});

test('an event is found by its idempotency key, in its workspace and in all', async () => {
  const [workspace, other] = [await system.workspace(), await system.workspace()];
  const key = { idempotency_key: 'inv_7:paid' };
  await workspace.publish('t', 'another', { idempotency_key: 'inv_7:sent' });
  const [own, foreign] = [await workspace.publish('t', 1, key), await other.publish('t', 2, key)];
  const idsAt = async (caller, path) => (await ok(caller.get(path))).data.map(({ id }) => id);
  for (const order of ['asc', 'desc'])
    expect(await idsAt(workspace, `/events?idempotency_key=inv_7:paid&order=${order}`)).toEqual([own.id]);
  expect(await idsAt(workspace, '/events?idempotency_key=inv_7:paid&type=u')).toEqual([]);
  expect(await idsAt(other, '/events?idempotency_key=inv_7:sent')).toEqual([]);
  expect(await idsAt(system.admin, '/search?q=%20inv_7:paid')).toEqual([foreign.id, own.id]);
});

test.each([199, 200, 1000, 4096, 4097])(
  'a payload of %i bytes comes back as it was, and is known again',
  async (bytes) => {
    const [workspace, receiver] = [await system.workspace(), await startReceiver()];
    const endpoint = await workspace.addEndpoint(receiver, { filter: { 'data.n': 1 } });
    const data = `{"n": 1.0, "é":"${randomBytes(bytes)
      .toString('hex')
      .slice(0, bytes - 19)}"}`;
    const body = `{"type":"t","idempotency_key":"k","data":${data}}`;
    const { id } = await ok(workspace.post('/events', body));
    const [{ id: deliveryId }] = await workspace.ended(endpoint);
    expect(Buffer.byteLength(data)).toBe(bytes);
    expect(receiver.requests[0].body).toContain(data);
    for (const path of ['/events', `/events/${id}`]) expect((await workspace.get(path)).text).toContain(data);
    expect((await ok(workspace.get(`/deliveries/${deliveryId}`))).request_body).toContain(data);
    expect((await workspace.post('/events', body)).status).toBe(200);
  },
);

test('the feed starts at any time, also among events of one moment and after a purge has left gaps', async () => {
  const workspace = await system.workspace();
  const receipts = [];
  for (const count of [1, 5, 2, 9, 1, 4]) {
    system.clock.advance(10);
    receipts.push(...(await workspace.publishMany(count)));
  }
  const gone = [1, 2, 7, 8, 9, 10, 11, 22];
  await system.sql('DELETE FROM events WHERE id = ANY($1)', [gone.map((sequence) => receipts[sequence - 1].id)]);
  const kept = receipts.filter(({ sequence }) => !gone.includes(sequence));
  for (const time of new Set(receipts.flatMap(({ created_at: at }) => [Date.parse(at), Date.parse(at) + 1]))) {
    const { data } = await ok(workspace.get(`/events?since=${new Date(time).toISOString()}`));
    expect(data.map(({ id }) => id)).toEqual(
      kept.filter((each) => Date.parse(each.created_at) >= time).map(({ id }) => id),
    );
  }
});

test('a resource is not mistaken for another that has the same hash', async () => {
  const [{ ids }] = await system.sql(
    `SELECT array_agg('r' || n) AS ids FROM generate_series(1, 200000) n GROUP BY hashtext('r' || n) HAVING count(*) > 1 LIMIT 1`,
  );
  const workspace = await system.workspace();
  const [wanted, other] = await workspace.publishMany(2, (n) => ({ resource_id: ids[n] }));
  expect((await ok(workspace.get(`/events?resource_id=${ids[0]}`))).data).toMatchObject([{ id: wanted.id }]);
  expect((await ok(system.admin.get(`/search?q=${ids[0]}`))).data).toMatchObject([{ id: wanted.id }]);
  await ok(system.admin.post('/erasures', { workspace_id: workspace.id, resource_id: ids[0] }));
  expect((await ok(workspace.get('/events'))).data).toMatchObject([{ erased: true }, { id: other.id, data: { n: 1 } }]);
});
