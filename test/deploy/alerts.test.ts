import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { startProcess } from '../support/process.ts';
import { temporaryFolder } from '../support/servers.ts';

// A series has one value a minute, in promtool's notation: `0+60x30` starts at 0, and adds 60 thirty times.
const [RELAY_LAG, FAILURES, PURGE_LAG] = ['relay_lag_seconds', 'relay_failures_total', 'purge_lag_seconds'];

test.each([
  ['a stuck relay', RELAY_LAG, '0+60x30', 'HooklineRelayLate', 7],
  ['a relay that catches up after a short stop', RELAY_LAG, '0+60x5 0x30'],
  ['a relay that cannot read', FAILURES, '0+60x30', 'HooklineRelayFails', 11],
  ['a relay with a few failures', FAILURES, '0 5 9 9x30'],
  ['a purge that has stopped', PURGE_LAG, '0+60x150', 'HooklinePurgeLate', 121],
  ["the purge's daily pass over old events", PURGE_LAG, '5 9000000x10 5x140'],
])('the alerts for %s', async (_, metric, values, alert = undefined, firesAtMinute = Infinity) => {
  const checks = Array.from({ length: 150 }, (__, minute) => minute).filter((minute) => minute <= firesAtMinute);
  const tests = [
    {
      interval: '1m',
      input_series: [{ series: `hookline_${metric}{job="hookline",instance="one"}`, values }],
      promql_expr_test: checks.map((minute) => ({
        expr: 'count by (alertname) (ALERTS{alertstate="firing",alertname=~"Hookline(Relay|Purge).*"})',
        eval_time: `${minute}m`,
        exp_samples: minute === firesAtMinute ? [{ labels: `{alertname="${alert}"}`, value: 1 }] : [],
      })),
    },
  ];
  const path = join(temporaryFolder(), 'test.json');
  writeFileSync(path, JSON.stringify({ rule_files: [resolve('docs/alerts.yml')], tests }));
  const promtool = startProcess('promtool', ['test', 'rules', path]);
  expect([await promtool.exited, promtool.output()]).toEqual([0, expect.stringContaining('SUCCESS')]);
});
