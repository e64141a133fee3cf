import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import got from 'got';
import { freePort } from '../../apps/cli/src/servers/free-port.ts';
import { makeCertificate } from '../support/certificate.ts';
import { startProcess } from '../support/process.ts';
import { temporaryFolder } from '../support/servers.ts';
import { until } from '../support/until.ts';

/** A real API server, with its validation, admission and rights. It has no nodes and no controllers, so no pod runs. */
export async function startKubernetes() {
  const [folder, token, { path, keyPath, cert }] = [temporaryFolder(), randomUUID(), makeCertificate()];
  const [store, peers] = [`http://127.0.0.1:${await freePort()}`, `http://127.0.0.1:${await freePort()}`];
  await startProcess('etcd', [
    `--listen-client-urls=${store}`,
    `--advertise-client-urls=${store}`,
    `--listen-peer-urls=${peers}`,
    `--initial-advertise-peer-urls=${peers}`,
    `--initial-cluster=default=${peers}`,
  ]).printed(/ready to serve client requests/);

  const port = await freePort();
  const url = `https://127.0.0.1:${port}`;
  writeFileSync(join(folder, 'tokens'), `${token},admin,admin,system:masters`);
  const server = startProcess('kube-apiserver', [
    `--etcd-servers=${store}`,
    '--bind-address=127.0.0.1',
    '--advertise-address=127.0.0.1',
    '--endpoint-reconciler-type=none',
    `--secure-port=${port}`,
    `--tls-cert-file=${path}`,
    `--tls-private-key-file=${keyPath}`,
    `--token-auth-file=${join(folder, 'tokens')}`,
    '--authorization-mode=RBAC',
    `--service-account-issuer=${url}`,
    `--service-account-key-file=${path}`,
    `--service-account-signing-key-file=${keyPath}`,
    '--service-cluster-ip-range=10.96.0.0/24',
  ]);

  async function ask(method, route, json = undefined, type = 'application/json') {
    const { statusCode, body, headers } = await got(url + route, {
      method,
      body: JSON.stringify(json),
      headers: { authorization: `Bearer ${token}`, 'content-type': type },
      https: { certificateAuthority: cert },
      throwHttpErrors: false,
      retry: { limit: 0 },
    });
    return { status: statusCode, warning: headers.warning, body: body.startsWith('{') ? JSON.parse(body) : body };
  }
  await until(async () => {
    if (!server.isRunning()) throw new Error(server.output());
    return (await ask('GET', '/readyz').catch(() => ({}))).status === 200;
  }, 110_000);

  const config = join(folder, 'config');
  writeFileSync(
    config,
    JSON.stringify({
      clusters: [{ name: 'test', cluster: { server: url, 'certificate-authority': path } }],
      users: [{ name: 'test', user: { token } }],
      contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
      'current-context': 'test',
    }),
    { mode: 0o600 },
  );
  return {
    port,
    cert,
    ask,
    patch: (route, json) => ask('PATCH', route, json, 'application/merge-patch+json'),
    startHelm: (...args) => startProcess('helm', args, { env: { KUBECONFIG: config, HOME: folder }, cwd: '.' }),
  };
}
