// `npm run check:compose [-- OPTIONS OF UP]`: follows the manual's page on Compose, on the engine that `docker` reaches.
// That engine must run on this machine, since the containers call a receiver and a Postgres here.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { setTimeout as pause } from 'node:timers/promises';
import pg from 'pg';
import { RELEASE } from '../../bench/release.ts';
import { onCleanUp, stopAll } from '../support/clean-up.ts';
import { startPostgres } from '../support/servers.ts';
import { until } from '../support/until.ts';
import { openProject } from './compose-project.ts';

const PAGE = 'docs/running/compose.md';
const PATIENCE_MS = 120_000;
const upOptions = process.argv.slice(2);

async function step(title, work) {
  const start = Date.now();
  console.log(title);
  await work();
  console.log(`  ok, ${Math.round((Date.now() - start) / 1000)} s`);
}

/** The page's own block of commands that has these words. */
function commandsOfPage(words) {
  const blocks = [...readFileSync(PAGE, 'utf8').matchAll(/```sh\n(.*?)```/gs)].map(([, text]) => text);
  return blocks.find((text) => text.includes(words)) ?? assert.fail(`${PAGE} has no commands with "${words}".`);
}

const follow = (project, words) =>
  project.run('sh', '-ec', commandsOfPage(words).replaceAll(' up ', ` up ${upOptions.join(' ')} `));

async function call({ url, key }, method, path, body) {
  const headers = { authorization: `Bearer ${key}`, 'workspace-id': 'demo' };
  const options = { method, headers, body: JSON.stringify(body), signal: AbortSignal.timeout(30_000) };
  const response = await fetch(`${url}/api/v1${path}`, options);
  const answer = await response.json();
  if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${JSON.stringify(answer)}`);
  return answer;
}
const publish = (api, data) => call(api, 'POST', '/events', { type: 'invoice.paid', data });

/** Waits until every service that has a health check passes it, and gives the API's address and key. */
async function ready(project) {
  await until(async () => {
    await pause(500);
    return (await project.containers()).every(({ State }) => !State.Health || State.Health.Status === 'healthy');
  }, PATIENCE_MS);
  return { url: project.url, key: await project.adminKey() };
}

const demoReceives = (project, text) =>
  until(async () => (await project.compose('logs', 'receiver')).includes(text), PATIENCE_MS);

/** On every address, since containers do not reach the host's loopback. */
async function startHostReceiver() {
  const receiver = { arrived: [], answerAfterMs: 0, url: '' };
  const server = createServer(async (request, response) => {
    receiver.arrived.push((await json(request).catch(() => ({}))).data);
    setTimeout(() => response.end(), receiver.answerAfterMs);
  });
  await once(server.listen(0, '0.0.0.0'), 'listening');
  onCleanUp(() => server.close().closeAllConnections());
  return Object.assign(receiver, { url: `http://host.docker.internal:${server.address().port}` });
}

async function checkNewInstallation(project) {
  const { compose, up, containers } = project;
  const host = await startHostReceiver();
  const arrives = (data) => until(() => host.arrived.includes(data), PATIENCE_MS);
  const servers = async () => [...(await containers('postgres')), ...(await containers('redis'))].map(({ Id }) => Id);
  let api, firstServers;

  await step('Up, and an event reaches the demo receiver', async () => {
    project.checkOut();
    await follow(project, '# prints the admin key');
    api = await ready(project);
    await project.run('sh', '-ec', commandsOfPage('curl').replace('http://127.0.0.1:8080', project.url));
    await demoReceives(project, 'invoice.paid');
    assert.match(await (await fetch(`${project.url}/admin`)).text(), /<html/);
    await compose('exec', '-T', 'api', 'hookline', 'doctor');
    firstServers = await servers();
  });

  await step('An endpoint on the host is refused until it is allowed, and settings are passed on', async () => {
    const register = () => call(api, 'POST', '/webhook-endpoints', { url: host.url, events: ['*'] });
    await assert.rejects(register(), /HOOKLINE_ALLOWED_CIDRS/);
    Object.assign(project.shell, { HOOKLINE_KEEP_ALIVE_SECONDS: '77', DATABASE_URL: 'postgres://another/application' });
    await follow(project, 'getent');
    await ready(project);
    assert.equal((await fetch(`${project.url}/healthz`)).headers.get('keep-alive'), 'timeout=77');
    await register();
    await publish(api, 'to the host');
    await arrives('to the host');
  });

  await step('Three workers', async () => {
    await follow(project, '--scale');
    await ready(project);
    await until(async () => (await call(api, 'GET', '/stats/overview')).workers === 3, PATIENCE_MS);
  });

  await step('A stop under load is clean, and every accepted event arrives once', async () => {
    const accepted = [];
    let [next, isStopped] = [0, false];
    host.answerAfterMs = 1000;
    const publishers = Array.from({ length: 4 }, async () => {
      for (; !isStopped; await pause(100)) {
        const number = next++;
        await publish(api, number).then(
          () => accepted.push(number),
          () => {},
        );
      }
    });
    await until(() => accepted.length >= 100 && host.arrived.length >= 10, PATIENCE_MS)
      .then(() => compose('stop'))
      .finally(() => (isStopped = true));
    await Promise.all(publishers);
    for (const service of ['api', 'worker', 'janitor'])
      for (const { Name, State } of await containers(service)) assert.equal(State.ExitCode, 0, Name);
    const missing = () => accepted.filter((number) => !host.arrived.includes(number)).length;
    console.log(`  ${accepted.length} accepted, of which ${missing()} had not arrived at the stop`);
    host.answerAfterMs = 0;
    await up('--scale', 'worker=1');
    await ready(project);
    await until(() => missing() === 0, PATIENCE_MS);
    await until(async () => (await call(api, 'GET', '/stats/troubled-endpoints')).data.length === 0, PATIENCE_MS);
    assert.equal(new Set(host.arrived).size, host.arrived.length);
  });

  await step('A one-line change is built without installing again', async () => {
    const line = `if (process.env.CHANGED) console.log('${project.name}');\n`;
    appendFileSync(join(project.folder, 'apps/cli/src/main.ts'), line);
    const log = await project.run('sh', '-c', 'docker compose --progress plain build api 2>&1');
    const installs = [...log.matchAll(/^(#\d+) .* RUN npm ci/gm)].map(([, id]) => id);
    assert.deepEqual(
      [...new Set(installs)].map((id) => log.includes(`${id} CACHED`)),
      [true, true],
      log,
    );
    assert.doesNotMatch(log, /Installing the dependencies/);
    await follow(project, '# prints the admin key');
    await ready(project);
    assert.match(await compose('exec', '-T', '-e', 'CHANGED=1', 'api', 'hookline', 'relay', '--print-sql'), /check-\d/);
    assert.deepEqual(await servers(), firstServers, 'A new setting or build has replaced Postgres or Redis.');
  });

  let insert;
  await step("The relay publishes from the host's Postgres", async () => {
    const postgres = await startPostgres({ listen_addresses: '*' });
    const client = new pg.Client(postgres.url);
    await client.connect();
    onCleanUp(() => client.end());
    const [line] = /host shop shop \S+ scram-sha-256/.exec(readFileSync(PAGE, 'utf8'));
    appendFileSync(join(postgres.folder, 'data/pg_hba.conf'), line.replace('172.29.87', project.subnet));
    for (const sql of [`CREATE USER shop PASSWORD '${api.key}'`, 'CREATE DATABASE shop', 'SELECT pg_reload_conf()'])
      await client.query(sql);
    const shop = new pg.Client(postgres.url.replace(/postgres$/, 'shop'));
    await shop.connect();
    onCleanUp(() => shop.end());
    await shop.query(await compose('exec', '-T', 'api', 'hookline', 'relay', '--print-sql'));
    await shop.query('GRANT SELECT, UPDATE, DELETE ON hookline_outbox TO shop');
    insert = (text) =>
      shop.query(`INSERT INTO hookline_outbox (workspace_id, type, data) VALUES ('demo', 'a.b', $1)`, [`"${text}"`]);

    const address = `${api.key}@host.docker.internal:${new URL(postgres.url).port}`;
    project.setInEnvFile(commandsOfPage('COMPOSE_PROFILES').replace('PASSWORD@host.docker.internal', address));
    await up();
    await insert('from the outbox');
    await arrives('from the outbox');
  });

  await step('The admin key is replaced, and the relay and the receiver go on', async () => {
    await follow(project, 'openssl');
    const old = api;
    api = await ready(project);
    await assert.rejects(publish(old, 'refused'), /401/);
    await insert('with the new key');
    await arrives('with the new key');
    await demoReceives(project, 'with the new key');
  });

  await step('Down leaves no container and keeps the data, and with --volumes erases it', async () => {
    const { id } = await publish(api, 'kept');
    await compose('down');
    assert.deepEqual(await containers(), []);
    await up();
    assert.deepEqual(await ready(project), api);
    assert.equal((await call(api, 'GET', `/events/${id}`)).data, 'kept');
    await compose('down', '--volumes');
    assert.equal(await project.run('docker', 'volume', 'ls', '--quiet', `--filter=name=${project.name}`), '');
  });
}

async function checkUpgrade(project) {
  let api, endpoint;

  await step(`Release ${RELEASE.version} is up, with a delivery that waits`, async () => {
    project.checkOut(RELEASE.commit);
    await project.up('--build');
    api = await ready(project);
    // Nothing listens on this port, so the delivery stays pending.
    const url = `http://${project.subnet}.10:9001`;
    endpoint = `/webhook-endpoints/${(await call(api, 'POST', '/webhook-endpoints', { url, events: ['*'] })).id}`;
    await publish(api, 'before the upgrade');
    await call(api, 'PATCH', endpoint, { status: 'disabled' });
  });

  await step('The upgrade stops the old services before it migrates, and the delivery arrives', async () => {
    const host = await startHostReceiver();
    const label = 'com.docker.compose';
    const format = `--format={{.Action}} {{index .Actor.Attributes "${label}.service"}}`;
    const filters = ['event=die', 'event=start', `label=${label}.project=${project.name}`];
    const watcher = spawn('docker', ['events', format, ...filters.map((each) => `--filter=${each}`)]);
    onCleanUp(() => watcher.kill());
    let events = '';
    watcher.stdout.on('data', (text) => (events += text));

    project.checkOut();
    await follow(project, '# prints the admin key');
    assert.deepEqual(await ready(project), api);
    assert.match(events, /start migrate/);
    const [before] = events.split('start migrate');
    for (const service of ['api', 'worker', 'janitor']) assert.ok(before.includes(`die ${service}`), events);

    await follow(project, 'getent');
    await ready(project);
    await call(api, 'PATCH', endpoint, { url: host.url, status: 'enabled' });
    await publish(api, 'after the upgrade');
    await until(() => host.arrived.length === 2, PATIENCE_MS);
    assert.deepEqual(new Set(host.arrived), new Set(['before the upgrade', 'after the upgrade']));
    await demoReceives(project, 'after the upgrade');
  });
}

// Ctrl-C ends the command that is running, and so leads to the clean-up.
process.on('SIGINT', () => {});
for (const check of [checkNewInstallation, checkUpgrade]) {
  const project = await openProject(upOptions);
  try {
    await check(project);
  } catch (error) {
    console.error(await project.compose('--profile=outbox', 'logs', '--tail=20').catch(() => ''));
    throw error;
  } finally {
    await stopAll();
  }
}
