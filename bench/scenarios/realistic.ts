// Traffic as a company has it: thousands of https origins that answer in their own time, and a few busy customers.
import { randomInt } from 'node:crypto';
import { createServer } from 'node:net';
import { makeCertificate } from '../../test/support/certificate.ts';
import { listenOnLoopback } from '../../test/support/receiver.ts';
import { describeCpu, medianCpu, totalOf } from '../compare.ts';
import { realisticEvent, zipf } from '../realistic-events.ts';
import { buildRelease, RELEASE } from '../release.ts';
import { interleave, median, percentile, report } from '../report.ts';
import { startHookline } from '../targets.ts';
import { publishSteadily, repeat, startSink } from '../traffic.ts';
import { megabytes, peakMegabytes, watchCpu } from '../usage.ts';

/** The rate leaves two cores room for both the receivers' handshakes and ours. */
const [WORKSPACES, PER_SECOND, SECONDS] = [2000, 200, 10];
const DELIVERIES = PER_SECOND * SECONDS;
/** Longer than the benchmark, so that no retry falls into the other build's round. */
const POLICY = { retry_schedule: [3600] };

/** Each origin is a port. Its server closes a connection that has been idle for 5 s, as Node's and Apache's do. */
export async function startRealistic(servers, options = {}) {
  const { path, ...tls } = makeCertificate();
  const sink = await startSink({ tls, keepAliveTimeout: 5000 });
  sink.answer = (response) =>
    setTimeout(() => response.writeHead(randomInt(20) === 0 ? 500 : 200).end('{}'), randomInt(50, 501));
  const settings = { NODE_EXTRA_CA_CERTS: path, ...options.settings };
  const target = await startHookline(servers, { ...options, settings, sink });
  target.system.check = undefined;
  const keys = [];
  await repeat(WORKSPACES, 16, async () => {
    const port = await listenOnLoopback(createServer((socket) => sink.server.emit('connection', socket)));
    keys.push((await target.addWorkspace([`https://127.0.0.1:${port}/hooks`], {}, POLICY)).key);
  });
  const nextKey = zipf(keys);
  let handshakes = 0;
  sink.server.on('secureConnection', () => handshakes++);

  return Object.assign(target, {
    async round() {
      const cpu = watchCpu({ ...servers.pids, ...target.pids });
      handshakes = 0;
      await publishSteadily(
        target,
        PER_SECOND,
        (seconds) => seconds < SECONDS,
        () => [nextKey(), realisticEvent()],
      );
      const arrivals = await sink.take(DELIVERIES);
      return { cpu: cpu(), arrivals, handshakes, memory: megabytes(target.pids.worker) };
    },
  });
}

export async function realistic(servers, rounds) {
  const now = await startRealistic(servers);
  const then = await startRealistic(servers, { program: buildRelease() });
  const tasks = { 'this build': now.round, [RELEASE.version]: then.round };
  await interleave(2, tasks);
  const [own, released] = Object.entries(await interleave(rounds, tasks)).map(([name, runs]) => {
    const cpu = medianCpu(runs, DELIVERIES);
    report(`${name}: deliveries for a core`, 1e6 / totalOf(cpu), '/s');
    console.log(describeCpu(cpu));
    report('  that need a handshake', (100 * median(runs.map((run) => run.handshakes))) / DELIVERIES, '%');
    const arrivals = runs.flatMap((run) => run.arrivals);
    report('  publish to arrival, p50', median(arrivals), 'ms');
    report('  publish to arrival, p99', percentile(arrivals, 0.99), 'ms');
    console.log(`    the worker's MB after each round: ${runs.map((run) => Math.round(run.memory)).join(', ')}`);
    return totalOf(cpu);
  });
  report(`deliveries for the same CPU, against ${RELEASE.version}`, released / own, '×', { atLeast: 1.5 });
  report('peak memory of the worker', peakMegabytes(now.pids.worker), 'MB', { atMost: 500 });
}
