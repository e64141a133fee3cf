// Real traffic is a few events each for thousands of customers, so every cache misses far more often than with one.
import { describeCpu, medianCpu } from '../compare.ts';
import { interleave, median, report } from '../report.ts';
import { startHookline } from '../targets.ts';
import { measureThroughput, repeat } from '../traffic.ts';
import { watchCpu } from '../usage.ts';

const WORKSPACES = Number(process.env.HOOKLINE_BENCH_WORKSPACES ?? 5000);

/** Gives their keys. Each has one endpoint. */
async function addWorkspaces(target) {
  const keys = [];
  await repeat(WORKSPACES, 16, async () => keys.push((await target.addWorkspace([target.sink.url])).key));
  return keys;
}

/**
 * Each round starts a new API and a new worker, and warms up their code with one workspace. A cold run is then the
 * first event of each of the many, and a warm run is the second. The run with one workspace lies between them.
 */
export async function manyWorkspaces(servers, rounds) {
  const target = await startHookline(servers);
  const { system } = target;
  system.check = undefined;
  const [one, many] = [
    [(await target.addWorkspace([target.sink.url], { max_concurrency: 256 })).key],
    await addWorkspaces(target),
  ];
  await system.sql('ANALYZE');
  const measure = (keys) => async () => {
    const cpu = watchCpu({ ...servers.pids, ...target.pids });
    return { rate: await measureThroughput({ ...target, keys }, WORKSPACES), cpu: cpu() };
  };

  async function restart() {
    for (const service of ['api', 'worker']) {
      await target.processes[service].stop();
      target.processes[service] = await system.run(service);
      target.pids[service] = target.processes[service].pid;
    }
    target.url = target.processes.api.url;
    await measure(one)();
  }

  const runs = await interleave(rounds, { restart, cold: measure(many), one: measure(one), warm: measure(many) });
  const rate = {};
  for (const [name, label] of [
    ['one', 'one workspace'],
    ['cold', `${WORKSPACES} workspaces, cold`],
    ['warm', `${WORKSPACES} workspaces, warm`],
  ]) {
    const rates = runs[name].map((run) => Math.round(run.rate));
    report(`${label} (${rates.join(', ')})`, (rate[name] = median(rates)), '/s');
    console.log(describeCpu(medianCpu(runs[name], WORKSPACES)));
  }
  report('cold against one workspace', rate.cold / rate.one, '×', { atLeast: 0.7 });
  report('warm against one workspace', rate.warm / rate.one, '×', { atLeast: 0.85 });
}
