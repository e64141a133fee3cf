// What a bystander gets while others' endpoints are costly to reach or to load. Each export is a scenario of `npm run bench`.
import { createServer } from 'node:net';
import { setTimeout as pause } from 'node:timers/promises';
import { makeAuthority, onCurve } from '../../test/support/authority.ts';
import { listenOnLoopback } from '../../test/support/receiver.ts';
import { startTicketSink } from '../../test/support/ticket-sink.ts';
import { startTokenServer } from '../../test/support/token-server.ts';
import { reportBystander, startWithBystander } from '../bystander.ts';
import { report } from '../report.ts';
import { startSinkInThread } from '../sink-thread.ts';
import { batchOf, filler, newEvent, post, publishSteadily, repeat, startSink } from '../traffic.ts';

async function addWorkspaces(target, count, urls, fields = {}, policy = {}) {
  const workspaces = [];
  await repeat(count, 8, async () => workspaces.push(await target.addWorkspace(urls, fields, policy)));
  return workspaces;
}

const publishToEach = (target, workspaces, events) =>
  repeat(workspaces.length, 2, (n) => post(target, workspaces[n].key, '/events/batch', batchOf(events)));

/** Each request needs a whole handshake, with a signature by an RSA key of 4,096 bits. */
export async function costlyHandshakes(servers) {
  const target = await startWithBystander(servers);
  const root = makeAuthority('root');
  const { cert, key } = root.issue('server');
  const sink = await startSinkInThread({ cert, key, ca: root.cert, requestCert: true });
  const tls = { ...root.issue('client', { keyType: 'rsa:4096' }).fields, ca: root.cert };
  const workspaces = await addWorkspaces(target, 30, Array(20).fill(sink.url), { tls });
  await reportBystander(target, [], { seconds: 25, meanwhile: () => publishToEach(target, workspaces, 20) });
  report('their requests that arrived', sink.count(), '');
}

export async function quickThenHanging(servers) {
  const [target, sink] = [await startWithBystander(servers), await startSink()];
  const keys = (await addWorkspaces(target, 3000, [sink.url])).map(({ key }) => key);
  await repeat(keys.length, 32, (n) => post(target, keys[n], '/events', newEvent()));
  await sink.take(keys.length);
  sink.delayMs = Infinity;
  const meanwhile = () => publishSteadily({ url: target.url, keys }, 400, (seconds) => seconds < 25);
  await reportBystander(target, [], { meanwhile });
  report('their attempts', sink.latencies.length, '');
}

export async function changingLargeSettings(servers) {
  const [target, sink] = [await startWithBystander(servers), await startSink()];
  const fields = {
    events: ['thing.happened', ...Array.from({ length: 999 }, (_, n) => `type_${n}.${'x'.repeat(100)}`)],
    headers: Object.fromEntries(Array.from({ length: 8 }, (_, n) => [`x-header-${n}`, filler(1000)])),
    metadata: Object.fromEntries(Array.from({ length: 8 }, (_, n) => [`note_${n}`, filler(500)])),
    tls: { ca: Array.from({ length: 10 }, (_, n) => makeAuthority(`root-${n}`).cert).join('') },
    filter: { 'data.sent': { $ne: filler(16_000) } },
  };
  const workspaces = await addWorkspaces(target, 6, Array(20).fill(sink.url), fields);
  const loads = workspaces.flatMap((workspace) => [
    { workspace, method: 'PATCH', path: workspace.endpoints[0].path, body: '{"description":"x"}', connections: 2 },
    { workspace, path: '/events', body: newEvent(), events: 1 },
  ]);
  await reportBystander(target, loads, { seconds: 15 });
}

/** One endpoint in each gets the events. The others are copies of it, which want another type. */
export async function hugeWorkspaces(servers) {
  const [target, sink] = [await startWithBystander(servers), await startSink()];
  const workspaces = await addWorkspaces(target, 3, [sink.url], {}, { max_endpoints: 20_000 });
  for (const { endpoints } of workspaces)
    await target.system.sql(
      `INSERT INTO endpoints SELECT copy.* FROM endpoints e, generate_series(2, 20000) n, jsonb_populate_record(e,
         jsonb_build_object('id', e.id || n, 'key', e.key * 100000 + n, 'events', '{other}')) copy WHERE e.id = $1`,
      [endpoints[0].id],
    );
  const loads = workspaces.map((workspace) => ({ workspace, path: '/events', body: newEvent(), connections: 4 }));
  const [workspace] = workspaces;
  const change = { workspace, method: 'PATCH', path: workspace.endpoints[0].path, body: '{"description":"x"}' };
  await reportBystander(target, [...loads, change], { seconds: 15 });
}

export async function slowTokenServer(servers) {
  const target = await startWithBystander(servers);
  const root = makeAuthority('root');
  const sink = await startSinkInThread({ cert: root.cert, key: root.key });
  const { oauth2 } = await startTokenServer(() => pause(8000, {}));
  const workspaces = await addWorkspaces(target, 20, Array(3).fill(sink.url), { oauth2, tls: { ca: root.cert } });
  await reportBystander(target, [], { seconds: 20, meanwhile: () => publishToEach(target, workspaces, 40) });
  report('their requests that arrived', sink.count(), '');
}

/** A receiver that closes each connection, and has 90 certificates between its own and its authority's. */
async function besideLongChains(servers, { workspaces, events, renegotiations = 0, stopsAfterMs = undefined }) {
  const target = await startWithBystander(servers, { handshakes: true });
  const keyType = onCurve('P-384');
  const chain = [makeAuthority('root', { keyType })];
  while (chain.length <= 90) chain.unshift(chain[0].issue(`link-${chain.length}`, { keyType }));
  const { cert, key } = chain[0].issue('server');
  const tls = { ca: chain.pop().cert };
  const maxVersion = renegotiations > 0 ? 'TLSv1.2' : 'TLSv1.3';
  const served = { cert: cert + chain.map((link) => link.cert).join(''), key, maxVersion };
  const sink = await startSinkInThread(served, { renegotiations });
  const theirs = await addWorkspaces(target, workspaces, Array(20).fill(sink.url), { tls });
  async function meanwhile() {
    await publishToEach(target, theirs, events);
    if (stopsAfterMs) await pause(stopsAfterMs).then(sink.stop);
  }
  await reportBystander(target, [], { meanwhile });
  report('their requests that arrived', sink.count(), '');
}

export const longCertificateChains = (servers) => besideLongChains(servers, { workspaces: 1, events: 100 });
export const longChainsOfMany = (servers) => besideLongChains(servers, { workspaces: 30, events: 10 });
export const longChainsThenDown = (servers) =>
  besideLongChains(servers, { workspaces: 10, events: 100, stopsAfterMs: 3000 });
export const renegotiations = (servers) =>
  besideLongChains(servers, { workspaces: 1, events: 100, renegotiations: 20 });

/** Each handshake is followed by 5,000 session tickets, which nothing on the wire tells from an answer. */
export async function sessionTickets(servers) {
  const [target, root] = [await startWithBystander(servers), makeAuthority('root')];
  const url = `https://127.0.0.1:${await startTicketSink(root, 5000)}`;
  const theirs = await addWorkspaces(target, 5, Array(20).fill(url), { tls: { ca: root.cert } });
  await reportBystander(target, [], { meanwhile: () => publishToEach(target, theirs, 20) });
}

/** Fifty workspaces publish one event of 1 MB each, which leaves an idle connection to each of 1,000 origins. */
async function besideLargeEvents(servers, own = undefined) {
  const target = await startWithBystander(servers);
  const sink = await startSink({ tls: own && { cert: own.cert, key: own.key } });
  const urls = [];
  await repeat(1000, 1, async () => {
    const port = await listenOnLoopback(createServer((socket) => sink.server.emit('connection', socket)));
    urls.push(`${own ? 'https' : 'http'}://127.0.0.1:${port}`);
  });
  const [keys, fields] = [[], own ? { tls: { ca: own.cert } } : {}];
  await repeat(50, 4, async () => keys.push((await target.addWorkspace(urls.splice(0, 20), fields)).key));
  const event = newEvent(JSON.stringify(filler(1_000_000)));
  const meanwhile = () => repeat(50, 1, (n) => Promise.all([post(target, keys[n], '/events', event), pause(400)]));
  await reportBystander(target, [], { meanwhile });
}

export const largeEventsToManyHosts = (servers) => besideLargeEvents(servers);
export const largeEventsToManySecureHosts = (servers) => besideLargeEvents(servers, makeAuthority('root'));
