// No cluster is at hand, so this plays its part: it starts each rendered command with its rendered settings.
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join, resolve } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { freePort } from '../../apps/cli/src/servers/server.ts';
import { makeCertificate } from '../support/certificate.ts';
import { runHookline, startHookline } from '../support/process.ts';
import { listenOnLoopback, startReceiver } from '../support/receiver.ts';
import { temporaryFolder } from '../support/servers.ts';
import { ADMIN_KEY, connectSql, createDatabase, prepareSystem } from '../support/system.ts';
import { until } from '../support/until.ts';

const CHART = 'deploy/helm/hookline';

function helm(command, values) {
  const path = join(temporaryFolder(), 'values.json');
  writeFileSync(path, JSON.stringify({ image: { repository: 'hookline' }, ...values }));
  return execFileSync('helm', [...command, CHART, '--values', path], { encoding: 'utf8', stdio: 'pipe' });
}
const render = (values) => parseAllDocuments(helm(['template', 'hooks'], values)).map((each) => each.toJS());
const find = (objects, kind, name) => objects.find((each) => each?.kind === kind && each.metadata.name === name);

test("the chart passes Helm's linter, has the package's version, and leaves scaled workers to the autoscaler", () => {
  const values = { relay: { enabled: true }, worker: { autoscaling: { enabled: true } } };
  expect(helm(['lint', '--strict'], values)).toContain('0 chart(s) failed');
  const objects = render(values);
  const { spec } = find(objects, 'Deployment', 'hooks-worker');
  expect(spec.replicas).toBeUndefined();
  expect(spec.template.spec.containers[0].image).toBe(
    `hookline:${JSON.parse(readFileSync('package.json', 'utf8')).version}`,
  );
  expect(find(objects, 'HorizontalPodAutoscaler', 'hooks-worker').spec.scaleTargetRef.name).toBe('hooks-worker');
  expect(find(render({}), 'Deployment', 'hooks-relay')).toBeUndefined();
});

test.each([
  [{ workers: { replicas: 3 } }, 'workers'],
  [{ relay: { enabled: 'false' } }, '/relay/enabled'],
  [{ image: { repository: 'hookline', tag: 1.1 } }, '/image/tag'],
  [{ image: { repository: 'hookline', pullSecrets: ['registry'] } }, '/image/pullSecrets'],
  [{ image: { repository: 'registry:5000/hookline:0.2.0' } }, 'Set image.tag'],
  [{ image: { repository: 'hookline@sha256:0a1b' } }, 'Set image.tag'],
  [{ image: { repository: 'hookline', tag: 'sha256:0a1b' } }, '/image/tag'],
  [{ settings: { PORT: 9000 } }, 'Set api.port'],
  [{ settings: { HOOKLINE_OIDC_ROLES: { staff: 'read', ops: 'admin' } } }, 'would sort a map'],
  [{ metricsPort: 8080 }, 'must differ'],
])('%j is refused', (values, cause) => {
  expect(() => render(values)).toThrow(cause);
});

test("an image may have a registry's port and a digest", () => {
  const objects = render({ image: { repository: 'registry:5000/hookline', tag: 'v1@sha256:0a1b' } });
  const [{ image }] = find(objects, 'Job', 'hooks-migrate').spec.template.spec.containers;
  expect(image).toBe('registry:5000/hookline:v1@sha256:0a1b');
});

test("every pod, the migration's too, can mount an authority's certificate", () => {
  const volumes = [{ name: 'authority', configMap: { name: 'authority' } }];
  const volumeMounts = [{ name: 'authority', mountPath: '/etc/authority' }];
  const pods = render({ volumes, volumeMounts, relay: { enabled: true } }).flatMap(
    (each) => each?.spec?.template?.spec ?? [],
  );
  expect(pods).toMatchObject(Array.from({ length: 5 }, () => ({ volumes, containers: [{ volumeMounts }] })));
});

test('text stays text, a setting stands once, and the migration has resources', () => {
  const settings = { MAIL_FROM: '"$(PORT)" <a@example.com>', HOOKLINE_URL: 'https://example.com' };
  const objects = render({ existingSecret: '123', relay: { enabled: true }, settings });
  const [migration] = find(objects, 'Job', 'hooks-migrate').spec.template.spec.containers;
  expect(migration).toMatchObject({
    envFrom: [{ secretRef: { name: '123' } }],
    resources: { limits: { memory: '1Gi' } },
  });
  expect(find(objects, 'Deployment', 'hooks-relay').spec.template.spec.containers[0].env).toEqual([
    { name: 'HOOKLINE_METRICS_PORT', value: '9464' },
    { name: 'HOOKLINE_URL', value: 'https://example.com' },
    { name: 'MAIL_FROM', value: '"$$(PORT)" <a@example.com>' },
    { name: 'PORT', value: '8080' },
  ]);
});

test('the rendered commands migrate, pass their probes, deliver a row of the outbox, and stop cleanly', async () => {
  const system = await prepareSystem({ DATABASE_URL: await createDatabase('template0') });
  const [port, outboxUrl] = [await freePort(), await createDatabase('template0')];
  const secrets = {
    hookline: {
      HOOKLINE_DATABASE_URL: system.env.DATABASE_URL,
      HOOKLINE_REDIS_URL: system.env.REDIS_URL,
      HOOKLINE_ADMIN_KEY: ADMIN_KEY,
      HOOKLINE_ENCRYPTION_KEY: system.env.HOOKLINE_ENCRYPTION_KEY,
    },
    'hookline-relay': { HOOKLINE_OUTBOX_URL: outboxUrl, HOOKLINE_KEY: ADMIN_KEY },
  };
  const settings = {
    HOOKLINE_ALLOWED_CIDRS: ['10.0.0.0/8', '127.0.0.1/32'],
    SMTP_URL: null,
    HOOKLINE_POLICY: { timeout_seconds: 5 },
    HOOKLINE_QUEUE_SHARDS: 2,
  };

  async function start(kind, service) {
    // Pods have a network each. Here they share one, so each is rendered with a port of its own.
    const objects = render({ api: { port }, metricsPort: await freePort(), relay: { enabled: true }, settings });
    const [container] = find(objects, kind, `hooks-${service}`).spec.template.spec.containers;
    const { metadata } = find(objects, 'Service', 'hooks-api');
    const own = container.env.map(({ name, value }) => [name, value.replace(metadata.name, '127.0.0.1')]);
    const env = { ...secrets[container.envFrom[0].secretRef.name], ...Object.fromEntries(own) };
    return { container, running: startHookline(container.args, { env }) };
  }

  expect(await (await start('Job', 'migrate')).running.exited).toBe(0);
  const outbox = connectSql(outboxUrl);
  await outbox((await runHookline(['relay', '--print-sql'])).stdout);
  const pods = [];
  for (const service of ['api', 'worker', 'janitor', 'relay']) {
    const { container, running } = await start('Deployment', service);
    for (const { httpGet } of [container.livenessProbe, container.readinessProbe]) {
      const { containerPort } = container.ports.find(({ name }) => name === httpGet.port);
      await until(async () => (await fetch(`http://127.0.0.1:${containerPort}${httpGet.path}`).catch(() => ({}))).ok);
    }
    pods.push(running);
  }

  await system.useApi(`http://127.0.0.1:${port}`);
  const [workspace, receiver] = [await system.workspace(), await startReceiver()];
  await workspace.addEndpoint(receiver);
  await outbox(`INSERT INTO hookline_outbox (workspace_id, type, data) VALUES ($1, 'a.b', '{"n":1}')`, [workspace.id]);
  expect(await receiver.received()).toMatchObject([{ json: { data: { n: 1 } } }]);
  expect(await Promise.all(pods.map((pod) => pod.stop()))).toEqual([0, 0, 0, 0]);
});

test('before it changes a database of 0.2.0, the migration has Kubernetes stop the services, and waits for that', async () => {
  const objects = render({});
  const { serviceAccountName, automountServiceAccountToken, containers } = find(objects, 'Job', 'hooks-migrate').spec
    .template.spec;
  const { roleRef, subjects } = find(objects, 'RoleBinding', 'hooks-migrate');
  expect([automountServiceAccountToken, subjects[0].name]).toEqual([true, serviceAccountName]);
  expect(find(objects, 'Deployment', 'hooks-api').spec.template.spec.automountServiceAccountToken).toBe(false);
  const [rule] = find(objects, 'Role', roleRef.name).rules;

  const read = (name) => readFileSync(`test/fixtures/releases/0.2.0/${name}`, 'utf8');
  const DATABASE_URL = await createDatabase('template0');
  const sql = connectSql(DATABASE_URL);
  await sql(read('database.sql'));
  const applied = async () => (await sql('SELECT FROM _prisma_migrations')).length;
  const [before, seen] = [await applied(), new Set()];

  // Each Deployment outlives its deletion by one look.
  const states = new Map(['api', 'worker', 'janitor'].map((name) => [`hooks-${name}`, 'running']));
  const { cert, key } = makeCertificate();
  const kubernetes = createServer({ cert, key }, async ({ method, url, headers }, response) => {
    seen.add(await applied());
    const [, name, query] = /^\/apis\/apps\/v1\/namespaces\/shop\/deployments\/([\w-]+)(.*)/.exec(url);
    const mayAsk = rule.resourceNames.includes(name) && rule.verbs.includes(method.toLowerCase());
    if (!mayAsk || headers.authorization !== 'Bearer the-token') return response.writeHead(403).end();
    const state = states.get(name);
    if (method === 'DELETE' && query === '?propagationPolicy=Foreground') states.set(name, 'ending');
    else if (state !== 'running') states.set(name, state === 'ending' ? 'ended' : 'seen gone');
    response.writeHead(state === 'ended' ? 404 : 200).end();
  });
  const [account, KUBERNETES_SERVICE_PORT] = [temporaryFolder(), String(await listenOnLoopback(kubernetes))];
  for (const [name, text] of Object.entries({ namespace: 'shop', token: 'the-token', 'ca.crt': cert }))
    writeFileSync(join(account, name), text);
  const args = containers[0].args.map((arg) =>
    arg.replace(/\/var\/run\S+/, `'${account}'`).replace(/\/app\/(\S+)/, (_, path) => `'${resolve(path)}'`),
  );
  const env = { DATABASE_URL, KUBERNETES_SERVICE_HOST: '127.0.0.1', KUBERNETES_SERVICE_PORT };

  expect((await runHookline(args, { env })).stderr).toContain('HOOKLINE_ENCRYPTION_KEY');
  expect([...states.values()]).toEqual(Array(3).fill('running'));
  env.HOOKLINE_ENCRYPTION_KEY = JSON.parse(read('facts.json')).encryptionKey;
  expect(await runHookline(args, { env })).toMatchObject({ code: 0 });
  expect([...states.values()]).toEqual(Array(3).fill('seen gone'));
  expect([...seen]).toEqual([before]);
  expect(await applied()).toBeGreaterThan(before);
});
