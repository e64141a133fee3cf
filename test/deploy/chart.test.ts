// No cluster is at hand, so this plays its part: it starts each rendered command with its rendered settings.
import { readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { freePort } from '../../apps/cli/src/servers/free-port.ts';
import { runHookline, startHookline, startProcess } from '../support/process.ts';
import { startReceiver } from '../support/receiver.ts';
import { temporaryFolder } from '../support/servers.ts';
import { ADMIN_KEY, connectSql, createDatabase, prepareSystem } from '../support/system.ts';
import { until } from '../support/until.ts';
import { CHART, EVERYTHING, find, helm, render, withImage } from './helm.ts';

test("the chart passes Helm's linter, has the package's version, and leaves scaled workers to the autoscaler", () => {
  expect(helm('lint', '--strict', CHART, '--values', withImage(EVERYTHING))).toContain('0 chart(s) failed');
  const objects = render(EVERYTHING);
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
  [{ ingress: { enabled: true } }, 'Set ingress.host'],
  [{ ingress: { enabled: true, host: 'https://hooks.example.com' } }, '/ingress/host'],
  [{ export: { enabled: true } }, 'Set export.volume'],
  [{ relay: { sources: { payments: { url: 'kafka://kafka/payments' } } } }, 'deadLetter'],
  [{ podDisruptionBudget: { maxUnavailable: 0 } }, '/podDisruptionBudget/maxUnavailable'],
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
    { name: 'HOOKLINE_DATABASE_POOL_SIZE', value: '9' },
    { name: 'HOOKLINE_METRICS_PORT', value: '9464' },
    { name: 'HOOKLINE_URL', value: 'https://example.com' },
    { name: 'MAIL_FROM', value: '"$$(PORT)" <a@example.com>' },
    { name: 'PORT', value: '8080' },
  ]);
});

test('the rendered commands migrate, pass their probes, deliver a row of the outbox, export it, and stop cleanly', async () => {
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
    'hookline-export': { HOOKLINE_KEY: ADMIN_KEY },
  };
  const settings = {
    HOOKLINE_ALLOWED_CIDRS: ['10.0.0.0/8', '127.0.0.1/32'],
    SMTP_URL: null,
    HOOKLINE_POLICY: { timeout_seconds: 5 },
    HOOKLINE_QUEUE_SHARDS: 2,
  };

  const parts = { relay: { enabled: true }, export: { enabled: true, volume: { emptyDir: {} } } };

  async function containerOf(kind, service) {
    // Pods have a network each. Here they share one, so each is rendered with a port of its own.
    const objects = render({ api: { port }, metricsPort: await freePort(), ...parts, settings });
    const { spec } = find(objects, kind, `hooks-${service}`);
    const [container] = (spec.jobTemplate?.spec ?? spec).template.spec.containers;
    const { metadata } = find(objects, 'Service', 'hooks-api');
    const own = container.env.map(({ name, value }) => [name, value.replace(metadata.name, '127.0.0.1')]);
    const env = { ...secrets[container.envFrom[0].secretRef.name], ...Object.fromEntries(own) };
    return { container, env };
  }

  async function start(kind, service) {
    const { container, env } = await containerOf(kind, service);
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

  // The image has `hookline` on its PATH. This `date` says that the event's day is over.
  const [{ created_at }] = await system.sql('SELECT created_at FROM events');
  const [day, bin, volume] = [created_at.toISOString().slice(0, 10), temporaryFolder(), temporaryFolder()];
  const programs = {
    hookline: `exec node '${resolve('dist/hookline.js')}' "$@"`,
    date: `PATH=\${PATH#*:} exec date -d '${day} + 1 day' "$@"`,
  };
  for (const [name, line] of Object.entries(programs))
    writeFileSync(join(bin, name), `#!/bin/sh\n${line}`, { mode: 0o755 });
  const { container, env } = await containerOf('CronJob', 'export');
  const [shell, script] = container.command;
  const exporting = startProcess(shell, [script.replace('/app', resolve()), volume], {
    env: { ...env, PATH: `${bin}:${process.env.PATH}` },
  });
  expect([await exporting.exited, exporting.output()]).toEqual([0, expect.stringContaining('1 delivery')]);
  const exported = gunzipSync(readFileSync(join(volume, `events/day=${day}/all.jsonl.gz`)));
  expect(JSON.parse(String(exported))).toMatchObject({ workspace_id: workspace.id, data: { n: 1 } });

  // The relay has the metrics that the alerts use, and shows a lag once the API has stopped.
  const { metrics_url } = pods
    .at(-1)
    .lines()
    .find(({ msg }) => msg === 'started');
  const scrape = async () => (await fetch(`${metrics_url}/metrics`)).text();
  for (const name of readFileSync('docs/alerts.yml', 'utf8').match(/hookline_relay_\w+/g))
    expect(await scrape()).toContain(`\n${name} `);
  expect(await pods.shift().stop()).toBe(0);
  await outbox(`INSERT INTO hookline_outbox (workspace_id, type, data) VALUES ($1, 'a.b', '2')`, [workspace.id]);
  await until(async () => Number(/^hookline_relay_lag_seconds (.*)/m.exec(await scrape())[1]) > 0);

  expect(await Promise.all(pods.map((pod) => pod.stop()))).toEqual([0, 0, 0]);
});
