// What a process costs before it has any work, against the release. Nothing here uses a queue, a bucket or single sign-on.
import { setTimeout as pause } from 'node:timers/promises';
import { buildRelease, RELEASE } from '../release.ts';
import { interleave, median, report } from '../report.ts';
import { startHookline } from '../targets.ts';
import { megabytes } from '../usage.ts';

export async function startUp(servers, rounds) {
  const targets = [await startHookline(servers), await startHookline(servers, { program: buildRelease() })];
  for (const { processes } of targets) await Promise.all(Object.values(processes).map((each) => each.stop()));
  for (const service of ['api', 'worker', 'janitor']) {
    const [now, old] = targets.map(({ system }) => async () => {
      const start = performance.now();
      const process = await system.run(service);
      const ms = performance.now() - start;
      await pause(1000);
      const MB = megabytes(process.pid);
      await process.stop();
      return { ms, MB };
    });
    const runs = await interleave(rounds, { now, old });
    for (const [unit, name] of Object.entries({ ms: 'time to start', MB: 'idle memory' })) {
      const [own, released] = [runs.now, runs.old].map((each) => median(each.map((run) => run[unit])));
      report(`the ${service}'s ${name}, against ${Math.round(released)} in ${RELEASE.version}`, own, unit);
    }
  }
}
