import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { startHookline as startCommand } from '../../test/support/process.ts';
import { temporaryFolder } from '../../test/support/servers.ts';
import { ADMIN_KEY } from '../../test/support/system.ts';
import { addHistory, vacuumAndCheckpoint } from '../history.ts';
import { report } from '../report.ts';
import { startHookline } from '../targets.ts';
import { repeat } from '../traffic.ts';
import { peakMegabytes, watchCpu } from '../usage.ts';

/** Each is multiplied by the rounds. */
const [ROWS, WORKSPACES] = [60_000, 1000];

/** The time includes the command's start, and gzip. */
async function measure({ url, pids }, servers, kind, count, shape) {
  const output = join(temporaryFolder(), 'export.jsonl.gz');
  const start = performance.now();
  const command = startCommand(['export', kind, '--output', output, '--url', url, '--key', ADMIN_KEY]);
  const serversUsed = watchCpu({ API: pids.api, Postgres: servers.pids.Postgres });
  const commandUsed = watchCpu({ command: command.pid });
  let [peak, used] = [0, {}];
  while (command.isRunning()) {
    try {
      [peak, used] = [peakMegabytes(command.pid) || peak, commandUsed()];
    } catch {
      // It has just ended.
    }
    await Promise.race([pause(50), command.exited]);
  }
  const seconds = (performance.now() - start) / 1000;
  if (!command.stderr().includes(`Exported ${count.toLocaleString('en')} `)) throw new Error(command.stderr());
  report(`${count} ${kind} in ${shape}`, count / seconds, 'rows/s', { atLeast: 15_000 });
  report("  the command's peak memory", peak, 'MB');
  for (const [name, time] of Object.entries({ ...used, ...serversUsed() }))
    report(`  CPU for each row: ${name}`, time / count, 'µs');
}

export async function exportHistory(servers, rounds) {
  const count = ROWS * rounds;
  for (const workspaces of [1, WORKSPACES * rounds]) {
    const target = await startHookline(servers);
    target.system.check = undefined;
    await repeat(workspaces, 8, async () =>
      addHistory(target, await target.addWorkspace([target.sink.url]), count / workspaces, { as: 'delivered' }),
    );
    await vacuumAndCheckpoint(target);
    const shape = workspaces === 1 ? 'one workspace' : `${workspaces} workspaces`;
    for (const kind of ['events', 'deliveries']) await measure(target, servers, kind, count, shape);
    await Promise.all(Object.values(target.processes).map((each) => each.stop()));
  }
}
