import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse, stringify } from 'yaml';
import { temporaryFolder } from '../support/servers.ts';
import { CHART, EVERYTHING, find, helm, objectsOf, render, valuesFile } from './helm.ts';

const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
const [defaults, everything] = [render({}), render(EVERYTHING)];
const podOf = ({ spec }) => (spec?.jobTemplate?.spec ?? spec)?.template;
const envOf = (object) => Object.fromEntries(podOf(object).spec.containers[0].env.map((e) => [e.name, e.value]));
const deployments = (objects) => objects.filter(({ kind }) => kind === 'Deployment');

test("the chart has the package's version", () => {
  expect(parse(readFileSync(`${CHART}/Chart.yaml`, 'utf8'))).toMatchObject({ version, appVersion: version });
});

test('it renders as a dependency with a condition, under a name of its own', () => {
  const parent = temporaryFolder();
  const dependencies = [{ name: 'hookline', version, condition: 'hookline.enabled' }];
  writeFileSync(join(parent, 'Chart.yaml'), stringify({ apiVersion: 'v2', name: 'shop', version, dependencies }));
  cpSync(CHART, join(parent, 'charts/hookline'), { recursive: true });
  const rendered = (enabled) => {
    const hookline = { ...EVERYTHING, enabled, fullnameOverride: 'hooks', image: { repository: 'hookline' } };
    return helm('template', 'shop', parent, '--values', valuesFile({ hookline }));
  };
  expect(objectsOf(rendered(false))).toEqual([]);
  expect(objectsOf(rendered(true))).toHaveLength(everything.length);
  // Above all, the migration must not stop the parent's "shop-api".
  expect(rendered(true)).not.toContain('shop-');
});

test("the defaults fit into a Postgres's 100 connections, even while every pod is being replaced", () => {
  const most = deployments(defaults).map((each) => each.spec.replicas * envOf(each).HOOKLINE_DATABASE_POOL_SIZE);
  const reservedForSuperusers = 3;
  expect(2 * most.reduce((sum, each) => sum + each)).toBeLessThanOrEqual(100 - reservedForSuperusers);
  const unset = render({ settings: { HOOKLINE_DATABASE_POOL_SIZE: null } });
  expect(envOf(find(unset, 'Deployment', 'hooks-api'))).not.toHaveProperty('HOOKLINE_DATABASE_POOL_SIZE');
});

test("every pod gets the annotations, labels and placement, and the migration's own annotation wins", () => {
  const pods = everything.flatMap((each) => podOf(each) ?? []);
  expect(pods).toHaveLength(8);
  for (const { metadata, spec } of pods) {
    const isMigration = metadata.labels['app.kubernetes.io/component'] === 'migrate';
    expect(metadata.annotations).toEqual({ 'sidecar.istio.io/inject': String(!isMigration) });
    expect(metadata.labels).toMatchObject({ 'cost-centre': '12345678', 'app.kubernetes.io/name': 'hookline' });
    const { affinity, tolerations, priorityClassName } = EVERYTHING;
    expect(spec).toMatchObject({ affinity, tolerations, priorityClassName, automountServiceAccountToken: isMigration });
    expect(spec.serviceAccountName).toBe(isMigration ? 'hooks-migrate' : 'hooks');
  }
  expect(find(everything, 'ServiceAccount', 'hooks').metadata).toMatchObject(EVERYTHING.serviceAccount);
});

test('each Deployment is spread, and has a disruption budget, by its own pods', () => {
  for (const { metadata, spec } of deployments(everything)) {
    const { selector } = spec;
    expect(find(everything, 'PodDisruptionBudget', metadata.name).spec).toMatchObject({ selector, maxUnavailable: 1 });
    expect(spec.template.spec.topologySpreadConstraints.map((each) => each.labelSelector)).toEqual([
      selector,
      selector,
    ]);
  }
});

test("the Ingress leads to the API's Service, and gives the public URL", () => {
  const { name, port } = find(everything, 'Ingress', 'hooks-api').spec.rules[0].http.paths[0].backend.service;
  expect(find(everything, 'Service', name).spec.ports).toMatchObject([port]);
  expect(envOf(find(everything, 'Deployment', 'hooks-janitor')).HOOKLINE_PUBLIC_URL).toBe('https://hooks.example.com');
});

test('the ServiceMonitor reaches every service under the job "hookline", and without it annotations do', () => {
  const { selector, jobLabel, endpoints } = find(everything, 'ServiceMonitor', 'hooks-metrics').spec;
  const { metadata, spec } = find(everything, 'Service', 'hooks-metrics');
  expect(metadata.labels).toEqual({ ...selector.matchLabels, [jobLabel]: 'hookline' });
  expect(spec.ports).toMatchObject([{ name: endpoints[0].port }]);
  for (const pod of deployments(everything).map(podOf)) {
    expect(pod.metadata.labels).toMatchObject(spec.selector);
    expect(pod.spec.containers[0].ports[0].name).toBe(spec.ports[0].targetPort);
  }
  for (const { metadata } of deployments(defaults).map(podOf))
    expect(metadata.annotations).toEqual({ 'prometheus.io/scrape': 'true', 'prometheus.io/port': '9464' });
});

test('each source has a relay, which leaves to its Secret what the values do not say', () => {
  const [payments, orders] = ['payments', 'orders'].map((name) =>
    find(everything, 'Deployment', `hooks-relay-${name}`),
  );
  const secretOf = (relay) => podOf(relay).spec.containers[0].envFrom[0].secretRef.name;
  expect([payments, orders].map((each) => [each.spec.replicas, secretOf(each)])).toEqual([
    [3, 'hookline-relay'],
    [1, 'orders'],
  ]);
  expect(envOf(payments)).toMatchObject({
    HOOKLINE_URL: 'http://hooks-api:8080',
    HOOKLINE_OUTBOX_URL: '',
    HOOKLINE_RELAY_SOURCE: 'kafka://kafka/payments',
    HOOKLINE_RELAY_DEAD_LETTER: 'refused',
    HOOKLINE_RELAY_TEMPLATE: '"{{data.detail}}"',
  });
  expect(envOf(orders).HOOKLINE_WORKSPACE).toBe('acme');
  expect(envOf(orders)).not.toHaveProperty('HOOKLINE_RELAY_SOURCE');
});

test("the export's upload runs after it, on the same folder", () => {
  const volumeMounts = [{ name: 'export', mountPath: '/export' }];
  expect(podOf(find(everything, 'CronJob', 'hooks-export')).spec).toMatchObject({
    volumes: [{ name: 'export', emptyDir: {} }],
    initContainers: [{ args: ['/export'], volumeMounts }],
    containers: [{ ...EVERYTHING.export.upload, volumeMounts }],
  });
});
