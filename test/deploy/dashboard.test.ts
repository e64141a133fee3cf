import { readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { freePort } from '../../apps/cli/src/servers/free-port.ts';
import { startProcess } from '../support/process.ts';
import { startReceiver } from '../support/receiver.ts';
import { temporaryFolder } from '../support/servers.ts';
import { startSystem } from '../support/system.ts';
import { until } from '../support/until.ts';

test('every query of the dashboard gives numbers, and every alert rule runs, on a Prometheus that scrapes Hookline', async () => {
  const system = await startSystem({ HOOKLINE_METRICS_PORT: '0' }, ['api', 'worker', 'janitor']);
  const [folder, port] = [temporaryFolder(), await freePort()];
  const targets = Object.values(system.processes).map(({ metricsUrl }) => new URL(metricsUrl).host);
  const config = {
    global: { scrape_interval: '1s', evaluation_interval: '1s' },
    rule_files: [resolve('docs/alerts.yml')],
    scrape_configs: [{ job_name: 'hookline', static_configs: [{ targets }] }],
  };
  writeFileSync(join(folder, 'prometheus.yml'), JSON.stringify(config));
  await startProcess('prometheus', [`--web.listen-address=127.0.0.1:${port}`], { cwd: folder }).printed(
    /ready to receive/,
  );
  const ask = async (path) => (await (await fetch(`http://127.0.0.1:${port}/api/v1/${path}`)).json()).data;
  const workspace = await system.workspace();
  await workspace.addEndpoint(await startReceiver());

  const { panels } = JSON.parse(readFileSync('deploy/grafana/hookline.json', 'utf8'));
  const queries = panels.flatMap((panel) => panel.targets.map(({ expr }) => expr.replaceAll('$__rate_interval', '1m')));
  const empty = new Set(queries);
  await until(async () => {
    await workspace.publish();
    for (const query of empty) {
      const { result } = await ask(`query?${new URLSearchParams({ query })}`);
      if (result.some(({ value }) => Number.isFinite(Number(value[1])))) empty.delete(query);
    }
    return empty.size === 0;
  }).catch(() => {});
  expect([...empty]).toEqual([]);
  const [{ rules }] = (await ask('rules')).groups;
  expect(new Set(rules.map(({ health }) => health))).toEqual(new Set(['ok']));
});
