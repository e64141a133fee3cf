// What a bystander gets while another workspace is reading. Each export is a scenario of `npm run bench`.
import { packId } from '@hookline/db';
import { ok } from '../../test/support/caller.ts';
import { reportBystander, startWithBystander } from '../bystander.ts';
import { addHistory, vacuumAndCheckpoint } from '../history.ts';
import { median, report } from '../report.ts';
import { startHookline } from '../targets.ts';
import { batchOf, filler, newEvent, post, repeat, startSink } from '../traffic.ts';

const MILLION = 1_000_000;

/** A workspace without endpoints, whose feed has 32 events of 1 MB. */
async function addLargeFeed(target) {
  const workspace = await target.addWorkspace([]);
  const batch = batchOf(8, JSON.stringify(filler(1_000_000)));
  await repeat(4, 1, () => post(target, workspace.key, '/events/batch', batch));
  return workspace;
}

export async function largeFeedPages(servers) {
  const target = await startWithBystander(servers);
  await reportBystander(target, [{ workspace: await addLargeFeed(target), path: '/events', connections: 32 }]);
}

export async function unreadFeedPages(servers) {
  const target = await startWithBystander(servers);
  const loads = [];
  await repeat(8, 1, async () =>
    loads.push({ workspace: await addLargeFeed(target), path: '/events', connections: 32, readsAnswer: false }),
  );
  await reportBystander(target, loads);
}

/** A million events of one type and one resource, all delivered to one endpoint. Only the oldest has the type `rare`. */
async function addLongLog(target) {
  const workspace = await target.addWorkspace([target.sink.url]);
  const start = await addHistory(target, workspace, MILLION, { as: 'delivered', resourceId: 'busy' });
  await target.system.sql(
    `WITH oldest AS (
       UPDATE events SET type = 'rare'
       WHERE workspace_key = (SELECT key FROM workspaces WHERE id = $1) AND sequence = 1 RETURNING id
     ) UPDATE ended_deliveries SET event_type = 'rare' WHERE id = (SELECT id FROM ended_deliveries ORDER BY id LIMIT 1)`,
    [workspace.id],
  );
  await vacuumAndCheckpoint(target);
  return { workspace, log: `${workspace.endpoints[0].path}/deliveries`, middle: new Date(start + MILLION / 2) };
}

export async function filteredLog(servers) {
  const target = await startWithBystander(servers);
  const { workspace, log } = await addLongLog(target);
  await reportBystander(target, [{ workspace, path: `${log}?event_type=rare`, connections: 64 }]);
}

/** Every choice of a value, or of none, for each filter. */
function combinations(filters) {
  return Object.entries(filters).reduce(
    (queries, [name, values]) =>
      queries.flatMap((query) => [query, ...values.map((value) => ({ ...query, [name]: value }))]),
    [{}],
  );
}

/** Times the first two pages of each combination, each as the median of three reads, and reports the slowest. */
async function reportList({ system }, workspace, name, path, filters = {}, always = {}) {
  const pages = [];
  async function time(query) {
    const text = String(new URLSearchParams({ ...always, ...query }));
    const times = [];
    let page;
    for (let n = 0; n < 3; n++) {
      const start = performance.now();
      page = await ok(system.admin.get(`${path}?${text}`, { 'workspace-id': workspace.id }));
      times.push(performance.now() - start);
    }
    pages.push({ ms: median(times), text });
    return page;
  }
  for (const query of combinations({ limit: [500], ...filters })) {
    const page = await time(query);
    if (page.has_more) await time({ ...query, cursor: page.next_cursor });
  }
  const [slowest] = pages.toSorted((a, b) => b.ms - a.ms);
  report(`${name}, the slowest of ${pages.length} pages`, slowest.ms, 'ms', { atMost: 50 });
  console.log(`    ?${slowest.text}`);
}

export async function historyLists(servers) {
  const target = await startHookline(servers);
  target.system.check = undefined;
  const { workspace, log, middle } = await addLongLog(target);
  const times = { since: [middle.toISOString()], until: [middle.toISOString()] };
  const types = ['thing.happened', 'rare', 'unknown'];
  await reportList(target, workspace, 'the log', log, {
    status: ['delivered', 'failed', 'pending'],
    event_type: types,
    ...times,
  });
  await reportList(target, workspace, 'the feed', '/events', {
    order: ['desc'],
    type: types,
    resource_id: ['busy', 'unknown'],
    ...times,
  });
  for (const q of ['busy', 'unknown'])
    await reportList(target, workspace, `the search for "${q}"`, '/search', {}, { q });
}

/** A thousand events have each failed at a thousand endpoints. Only one of those endpoints is a real one. */
export async function wideLists(servers) {
  const target = await startHookline(servers);
  target.system.check = undefined;
  const [workspace] = target.workspaces;
  const [endpoint] = workspace.endpoints;
  await addHistory(target, workspace, 1000, { as: 'missing' });
  const events = await target.system.sql('SELECT id FROM events');
  await target.system.sql(
    `INSERT INTO ended_deliveries (id, event_id, workspace_key, endpoint_key, event_type, origin, status, arrived, attempt_count,
                                   error_code, completed_at)
     SELECT lpad((nth * 1000 + n)::text, 32, '0')::uuid, event_id, workspace_key, CASE n WHEN 1 THEN key ELSE -n END,
            'thing.happened', 'publish', 'failed', false, 0, 'timeout', now()
     FROM endpoints, unnest($2::uuid[]) WITH ORDINALITY AS events(event_id, nth), generate_series(1, 1000) n
     WHERE endpoints.id = $1 ORDER BY 1`,
    [endpoint.id, events.map(({ id }) => packId(id))],
  );
  await vacuumAndCheckpoint(target);
  const [{ id }] = events;
  await reportList(target, workspace, 'the log', `${endpoint.path}/deliveries`, { missing: [true], event_id: [id] });
  await reportList(target, workspace, "an event's deliveries", `/events/${id}/deliveries`);
  await reportList(target, workspace, 'the missing events', `${endpoint.path}/missing/events`);
}

/** Of the keys and the endpoints, only the last thousand belong in their lists. */
const OTHER_ROWS = [
  `ended_deliveries (id, event_id, workspace_key, endpoint_key, event_type, origin, status, arrived, attempt_count, completed_at)
   SELECT lpad(tail, 32, '0')::uuid, event, key, (SELECT key FROM endpoints WHERE id = endpoint), 'thing.happened', 'redeliver',
          'failed', false, 0, now()`,
  `recoveries (id, endpoint_id, since, after_sequence, cursor_sequence, furthest_sequence, last_sequence, created_at, completed_at)
   SELECT 'rec_' || tail, endpoint, now(), 0, 0, 0, 0, now(), now()`,
  `api_keys (id, workspace_key, hash, scopes, created_at, expires_at)
   SELECT 'key_' || tail, key, tail, '{read}', now(), CASE WHEN unlisted THEN now() + interval '1 day' END`,
  `endpoints (id, workspace_key, url, events, header_names, format, brand, max_concurrency, ordered, start_sequence,
              created_at, external_id, disabled_reason, disabled_at, secret)
   SELECT 'ep_' || tail, key, 'http://127.0.0.1/', '{*}', '{}', 'combined', 'Hookline', 1, false, 0, now(),
          CASE WHEN NOT unlisted THEN n::text END, CASE WHEN unlisted THEN 'deleted' ELSE 'manual' END, now(),
          CASE WHEN NOT unlisted THEN 'never read' END`,
  `workspaces (id, name, preset, policy, payload_version, created_at)
   SELECT 'ws_' || tail, tail, 'combined', '{}', (SELECT payload_version FROM workspaces WHERE id = $1), now()`,
  `event_types (name, description, workspaces, deprecated, updated_at) SELECT 'type.' || tail, '', '{}', false, now()`,
];

export async function otherLists(servers) {
  const target = await startHookline(servers);
  target.system.check = undefined;
  // It would remove the deleted endpoints.
  process.kill(target.pids.janitor);
  const [workspace] = target.workspaces;
  const [endpoint] = workspace.endpoints;
  const event = await workspace.publish();
  await repeat(OTHER_ROWS.length, 2, (index) =>
    target.system.sql(
      `INSERT INTO ${OTHER_ROWS[index]}
       FROM (SELECT key, $2::text AS endpoint, $3::uuid AS event FROM workspaces WHERE id = $1) owner, (
         SELECT n, lpad(n::text, 28, '0') AS tail, n <= $4 - 1000 AS unlisted FROM generate_series(1, $4::int) n
       ) numbers`,
      [workspace.id, endpoint.id, packId(event.id), MILLION],
    ),
  );
  await vacuumAndCheckpoint(target);
  for (const [name, path, filters] of [
    ["an event's deliveries", `/events/${event.id}/deliveries`],
    ["that event's log", `${endpoint.path}/deliveries`, { missing: [true], event_id: [event.id] }],
    ['recoveries', `${endpoint.path}/recoveries`],
    ['API keys', `/workspaces/${workspace.id}/api-keys`],
    ['endpoints', '/webhook-endpoints', { external_id: [MILLION, 'unknown'] }],
    ['workspaces', '/workspaces'],
    ['event types', '/event-types'],
  ])
    await reportList(target, workspace, name, path, filters);
}

/** Previews of a recovery. The endpoint had another large subscription at each of 500 events, and now wants them all. */
export async function pastSubscriptions(servers) {
  const target = await startWithBystander(servers);
  const workspace = await target.addWorkspace([(await startSink()).url], { events: ['other'] });
  const [{ path }] = workspace.endpoints;
  const events = [...Array.from({ length: 999 }, (_, n) => `type_${n}.${'x'.repeat(100)}`), 'thing.happened'];
  await repeat(500, 1, async (n) => {
    await ok(workspace.patch(path, { events, filter: { 'data.sent': { $in: [...Array(8000).fill(0), -n] } } }));
    await post(target, workspace.key, '/events', newEvent());
  });
  await ok(workspace.patch(path, { events: ['*'], filter: null }));
  const body = '{"since":"2000-01-01"}';
  await reportBystander(target, [{ workspace, path: `${path}/recover/preview`, body, connections: 4 }]);
}

/** Small requests that each read a stored event of 1 MB: previews, and what became of it at 20 filtering endpoints. */
export async function previewsAndOutcomes(servers) {
  const target = await startWithBystander(servers);
  const [{ url }, loads] = [await startSink(), []];
  await repeat(4, 1, async () => {
    const workspace = await target.addWorkspace(Array(20).fill(url), { filter: { 'data.a': 2 } });
    const { id } = await ok(workspace.post('/events', `{"type":"a.b","data":{${'"":1,'.repeat(200_000)}"":1}}`));
    const body = JSON.stringify({ event_id: id, template: { a: '{{data.a}}', all: 'x{{data}}' } });
    loads.push(
      { workspace, path: `${workspace.endpoints[0].path}/preview`, body, connections: 64 },
      { workspace, path: `/events/${id}/endpoints`, connections: 64 },
    );
  });
  await reportBystander(target, loads);
}
