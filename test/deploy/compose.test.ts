// What needs no engine. `npm run check:compose` has the rest.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { parseSettings, settingsSchema } from '@hookline/runtime';

function servicesWith(env) {
  const args = ['--env-file=/dev/null', '--profile=outbox', 'config', '--format=json'];
  return JSON.parse(String(execFileSync('docker-compose', args, { env: { PATH: process.env.PATH, ...env } }))).services;
}

test('every setting is passed on, but for those of the volume `keys` and those that place a process', () => {
  const pages = readdirSync('docs', { recursive: true }).filter((name) => name.endsWith('.md'));
  const ofTracing = pages.flatMap((name) => readFileSync(`docs/${name}`, 'utf8').match(/\bOTEL_\w*[A-Z]\b/g) ?? []);
  const names = [...new Set([...Object.keys(settingsSchema.shape), ...ofTracing])];
  // Compose would follow those of tracing itself, so they stay unset. It shows an unset one that it would pass on as null.
  const given = Object.fromEntries(names.filter((name) => !name.startsWith('OTEL_')).map((name) => [name, '4321']));
  const { worker, relay } = servicesWith(given);
  const isPassed = (name, value) => (name in given ? value?.endsWith('4321') : value === null);
  const missing = ({ environment }) => names.filter((name) => !isPassed(name, environment[name])).sort();
  expect(missing(relay)).toEqual([
    'DATABASE_URL',
    'HOOKLINE_ADMIN_KEY',
    'HOOKLINE_DATABASE_URL',
    'HOOKLINE_DATA_DIR',
    'HOOKLINE_ENCRYPTION_KEY',
    'HOOKLINE_METRICS_PORT',
    'HOOKLINE_REDIS_URL',
    'HOST',
    'PORT',
    'REDIS_URL',
  ]);
  expect(missing(worker).filter((name) => !/^HOOKLINE_(RELAY|OUTBOX)_/.test(name))).toEqual(missing(relay));
});

test("the host has a name, and the user's ranges are allowed beside the demo receiver", () => {
  const allowed = ({ environment }) => parseSettings(environment).HOOKLINE_ALLOWED_CIDRS;
  expect(allowed(servicesWith({}).worker)).toEqual(['172.29.87.10/32']);
  const { api, worker } = servicesWith({ HOOKLINE_ALLOWED_CIDRS: '172.17.0.1' });
  for (const service of [api, worker]) {
    expect(allowed(service)).toEqual(['172.29.87.10/32', '172.17.0.1/32']);
    expect(String(service.extra_hosts)).toMatch(/^host.docker.internal.host-gateway$/);
  }
});

test('no setting changes what Postgres and Redis depend on, so none restarts them under the workers', () => {
  const [before, after] = [servicesWith({}), servicesWith({ LOG_LEVEL: 'debug' })];
  for (const name of ['keys', 'postgres', 'redis']) expect(after[name]).toEqual(before[name]);
  expect(after.worker).not.toEqual(before.worker);
});

test('what uses the admin key starts again with the API', () => {
  const follows = { depends_on: { api: { restart: true } } };
  expect(servicesWith({})).toMatchObject({ relay: follows, receiver: follows });
});
