import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { RELEASES } from '../../bench/release.ts';
import { runHookline } from '../support/process.ts';
import { temporaryFolder } from '../support/servers.ts';
import { connectSql, createDatabase } from '../support/system.ts';
import { until } from '../support/until.ts';
import { CHART, EVERYTHING, render, withImage } from './helm.ts';
import { startKubernetes } from './kubernetes.ts';

const { ask, patch, startHelm, port, cert } = await startKubernetes();

function routeOf({ apiVersion, kind, metadata }, namespace) {
  const plural = kind.toLowerCase().replace(/s$/, 'se') + 's';
  return `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}/namespaces/${namespace}/${plural}/${metadata.name}`;
}

/** The server warns of a pod that would break the strictest of its security standards. */
const makeNamespace = (name) =>
  ask('POST', '/api/v1/namespaces', {
    metadata: { name, labels: { 'pod-security.kubernetes.io/warn': 'restricted' } },
  });

/** Stands in for the Prometheus Operator's definition. It has only the fields that the chart uses. */
async function defineServiceMonitor() {
  const object = (properties) => ({ type: 'object', properties });
  const text = { type: 'string' };
  const spec = object({
    jobLabel: text,
    selector: object({ matchLabels: { type: 'object', additionalProperties: text } }),
    endpoints: { type: 'array', items: object({ port: text, interval: text }) },
  });
  await ask('POST', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', {
    metadata: { name: 'servicemonitors.monitoring.coreos.com' },
    spec: {
      group: 'monitoring.coreos.com',
      names: { kind: 'ServiceMonitor', plural: 'servicemonitors' },
      scope: 'Namespaced',
      versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: object({ spec }) } }],
    },
  });
  await until(async () => (await ask('GET', '/apis/monitoring.coreos.com/v1/servicemonitors')).status === 200);
}

test('a server-side dry run takes every object with no warning, and refuses a wrong one', async () => {
  await Promise.all([makeNamespace('trial'), defineServiceMonitor()]);
  const query = '?dryRun=All&fieldValidation=Strict&fieldManager=test';
  const dryRun = (object) => ask('PATCH', routeOf(object, 'trial') + query, object, 'application/apply-patch+yaml');
  const onVolume = { export: { enabled: true, volume: { persistentVolumeClaim: { claimName: 'history' } } } };
  for (const object of [...render(EVERYTHING), ...render(onVolume)])
    expect(await dryRun(object)).toMatchObject({ status: 201, warning: undefined });

  const wrong = render({ affinity: { nodeAfinity: {} } }).find(({ kind }) => kind === 'Deployment');
  expect((await dryRun(wrong)).body.message).toContain('nodeAfinity');
});

// The test plays the parts of the kubelet, which runs the Job, and of the controllers, which end pods and Jobs.
test("`helm upgrade` from 0.2.0's chart stops the services before it changes the database, and makes them again", async () => {
  await makeNamespace('shop');
  const old = temporaryFolder();
  const { commit } = RELEASES.find(({ version }) => version === '0.2.0');
  execFileSync('sh', ['-c', 'git archive "$0" deploy/helm | tar -x -C "$1"', commit, old]);
  const values = withImage({ relay: { enabled: true } });
  const install = startHelm('install', 'hooks', join(old, CHART), '--namespace=shop', '--no-hooks', '--values', values);
  await install.printed(/STATUS: deployed/);
  const deployments = '/apis/apps/v1/namespaces/shop/deployments';
  const listed = async () => (await ask('GET', deployments)).body.items.map(({ metadata }) => metadata);
  const ending = async () => (await listed()).filter((each) => each.deletionTimestamp).map(({ name }) => name);
  const installed = await listed();

  const read = (name) => readFileSync(`test/fixtures/releases/0.2.0/${name}`, 'utf8');
  const DATABASE_URL = await createDatabase('template0');
  const sql = connectSql(DATABASE_URL);
  await sql(read('database.sql'));
  const applied = async () => (await sql('SELECT FROM _prisma_migrations')).length;
  const before = await applied();

  // With this option the chart gets none of its new defaults.
  const upgrade = startHelm('upgrade', 'hooks', CHART, '--namespace=shop', '--reuse-values');
  const job = '/apis/batch/v1/namespaces/shop/jobs/hooks-migrate';
  const { serviceAccountName, containers } = await until(async () => {
    if (!upgrade.isRunning()) throw new Error(upgrade.output());
    return (await ask('GET', job)).body.spec?.template.spec;
  });
  const granted = await ask('POST', `/api/v1/namespaces/shop/serviceaccounts/${serviceAccountName}/token`, {});
  const account = temporaryFolder();
  for (const [name, text] of Object.entries({ namespace: 'shop', token: granted.body.status.token, 'ca.crt': cert }))
    writeFileSync(join(account, name), text);
  const args = containers[0].args.map((arg) =>
    arg.replace(/\/var\/run\S+/, `'${account}'`).replace(/\/app\/(\S+)/, (_, path) => `'${resolve(path)}'`),
  );
  const env = { DATABASE_URL, KUBERNETES_SERVICE_HOST: '127.0.0.1', KUBERNETES_SERVICE_PORT: String(port) };

  expect((await runHookline(args, { env })).stderr).toContain('HOOKLINE_ENCRYPTION_KEY');
  expect(await ending()).toEqual([]);
  env.HOOKLINE_ENCRYPTION_KEY = JSON.parse(read('facts.json')).encryptionKey;
  const migration = runHookline(args, { env });
  await until(async () => (await ending()).length === 3);
  for (const name of await ending()) {
    expect(await applied()).toBe(before);
    await patch(`${deployments}/${name}`, { metadata: { finalizers: null } });
  }
  expect(await migration).toMatchObject({ code: 0 });
  expect(await applied()).toBeGreaterThan(before);
  expect(await listed()).toMatchObject([{ name: 'hooks-relay' }]);

  const now = new Date().toISOString();
  const conditions = ['SuccessCriteriaMet', 'Complete'].map((type) => ({ type, status: 'True' }));
  const status = { startTime: now, completionTime: now, succeeded: 1, conditions };
  expect(await patch(`${job}/status`, { status })).toMatchObject({ status: 200 });
  await upgrade.printed(/STATUS: deployed/);
  expect((await listed()).map(({ name, uid }) => [name, installed.some((each) => each.uid === uid)])).toEqual([
    ['hooks-api', false],
    ['hooks-janitor', false],
    ['hooks-relay', true],
    ['hooks-worker', false],
  ]);
});
