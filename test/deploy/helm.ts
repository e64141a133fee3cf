import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { temporaryFolder } from '../support/servers.ts';

export const CHART = 'deploy/helm/hookline';

/** Values that turn on every part of the chart. */
export const EVERYTHING = {
  worker: { autoscaling: { enabled: true } },
  relay: {
    enabled: true,
    sources: {
      payments: { url: 'kafka://kafka/payments', deadLetter: 'refused', template: '"{{data.detail}}"', replicas: 3 },
      orders: { existingSecret: 'orders', deadLetter: 'refused', workspace: 'acme' },
    },
  },
  export: { enabled: true, upload: { image: 'uploader', args: ['sync', '/export'] } },
  ingress: { enabled: true, host: 'hooks.example.com', className: 'nginx', tlsSecret: 'certificate' },
  serviceMonitor: { enabled: true, labels: { release: 'prometheus' } },
  serviceAccount: { annotations: { 'eks.amazonaws.com/role-arn': 'arn:aws:iam::123456789012:role/hookline' } },
  podAnnotations: { 'sidecar.istio.io/inject': true },
  migration: { podAnnotations: { 'sidecar.istio.io/inject': false } },
  podLabels: { 'cost-centre': 12_345_678, 'app.kubernetes.io/name': 'mine' },
  affinity: {
    nodeAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: {
        nodeSelectorTerms: [{ matchExpressions: [{ key: 'pool', operator: 'Exists' }] }],
      },
    },
  },
  tolerations: [{ key: 'pool', operator: 'Exists' }],
  priorityClassName: 'payments',
};

export function valuesFile(values) {
  const path = join(temporaryFolder(), 'values.json');
  writeFileSync(path, JSON.stringify(values));
  return path;
}

export const helm = (...args) => execFileSync('helm', args, { encoding: 'utf8', stdio: 'pipe' });
export const withImage = (values) => valuesFile({ image: { repository: 'hookline' }, ...values });
export const objectsOf = (yaml) => parseAllDocuments(yaml).flatMap((each) => each.toJS() ?? []);
export const render = (values, ...options) =>
  objectsOf(helm('template', 'hooks', CHART, '--values', withImage(values), ...options));
export const find = (objects, kind, name) => objects.find((each) => each.kind === kind && each.metadata.name === name);
