import { interleave, median, report } from './report.ts';
import { measureThroughput } from './traffic.ts';
import { watchCpu } from './usage.ts';

export const DELIVERIES = 15_000;

/** By process, in microseconds for each delivery. */
export const medianCpu = (runs, deliveries) =>
  Object.fromEntries(
    Object.keys(runs[0].cpu).map((part) => [part, median(runs.map((run) => run.cpu[part])) / deliveries]),
  );
export const totalOf = (cpu) => Object.values(cpu).reduce((sum, cost) => sum + cost);
export const describeCpu = (cpu) =>
  `    CPU per delivery, µs: ${Object.entries(cpu)
    .map(([part, cost]) => `${part} ${Math.round(cost)}`)
    .join(', ')}`;

/** Reports each target's median throughput, and its CPU for each delivery by process. Gives both, by target. */
export async function compare(servers, targets, rounds) {
  const measure = (target) => async () => {
    const cpu = watchCpu({ ...servers.pids, ...target.pids });
    return { rate: await measureThroughput(target, DELIVERIES), cpu: cpu() };
  };
  const tasks = Object.fromEntries(Object.entries(targets).map(([name, target]) => [name, measure(target)]));
  await interleave(1, tasks);
  const [rate, cpu] = [{}, {}];
  for (const [name, runs] of Object.entries(await interleave(rounds, tasks))) {
    const rates = runs.map((run) => Math.round(run.rate));
    report(`${name} (${rates.join(', ')})`, (rate[name] = median(rates)), '/s');
    cpu[name] = medianCpu(runs, DELIVERIES);
    console.log(describeCpu(cpu[name]));
  }
  return { rate, cpu };
}
