// For the Helm chart's migration. Usage: node stop-deployments.js SERVICE_ACCOUNT_FOLDER DEPLOYMENT...
//
// It deletes the Deployments and waits until their pods have ended. Helm makes them again after the migration. Scaling
// them to zero would not do: Helm leaves the number of an autoscaled one alone, and no autoscaler scales up from zero.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as pause } from 'node:timers/promises';

const [account, ...names] = process.argv.slice(2);
const read = (file) => readFileSync(join(account, file), 'utf8').trim();

/** Gives whether the Deployment is there. */
async function call(method, name, query = '') {
  const asking = request({
    host: process.env.KUBERNETES_SERVICE_HOST,
    port: process.env.KUBERNETES_SERVICE_PORT,
    method,
    path: `/apis/apps/v1/namespaces/${read('namespace')}/deployments/${name}${query}`,
    headers: { authorization: `Bearer ${read('token')}` },
    ca: read('ca.crt'),
    signal: AbortSignal.timeout(30_000),
  });
  const [response] = await once(asking.end(), 'response');
  const body = await text(response);
  if (response.statusCode >= 300 && response.statusCode !== 404)
    throw new Error(`Kubernetes answered ${method} of the Deployment ${name} with ${response.statusCode}: ${body}`);
  return response.statusCode !== 404;
}

await Promise.all(
  names.map(async (name) => {
    // In the foreground, a Deployment stays until its last pod has gone.
    await call('DELETE', name, '?propagationPolicy=Foreground');
    while (await call('GET', name)) await pause(1000);
    console.log(`Stopped ${name}`);
  }),
);
