import { makeCertificate } from '../../test/support/certificate.ts';
import { startCollector } from '../../test/support/collector.ts';
import { startPgBouncer } from '../../test/support/pgbouncer.ts';
import { compare, DELIVERIES, totalOf } from '../compare.ts';
import { vacuumAndCheckpoint } from '../history.ts';
import { buildRelease, RELEASE } from '../release.ts';
import { interleave, median, percentile, report } from '../report.ts';
import { startBaseline, startHookline } from '../targets.ts';
import {
  batchOf,
  measureThroughput,
  newEvent,
  post,
  PUBLISHERS,
  publishSteadily,
  repeat,
  startSink,
} from '../traffic.ts';

export const againstBaselines = (fanOut) => async (servers, rounds) => {
  const hookline = await startHookline(servers, { fanOut });
  const [bare, textbook] = [
    await startBaseline(servers, 'bare', fanOut),
    await startBaseline(servers, 'textbook', fanOut),
  ];
  const { rate } = await compare(servers, { hookline, bare, textbook }, rounds);
  report('against textbook', rate.hookline / rate.textbook, '×', { atLeast: 2 });
  report('against bare', rate.hookline / rate.bare, '×', { atLeast: 0.75 });
};

export async function againstRelease(servers, rounds) {
  const program = buildRelease();
  const [now, then] = ['this build', RELEASE.version];
  for (const fanOut of [1, 5]) {
    const targets = {
      [now]: await startHookline(servers, { fanOut }),
      [then]: await startHookline(servers, { fanOut, program }),
    };
    const { rate, cpu } = await compare(servers, targets, rounds);
    report(`throughput at fan-out ${fanOut}, against ${then}`, rate[now] / rate[then], '×', { atLeast: 1 });
    report('deliveries for the same CPU', totalOf(cpu[then]) / totalOf(cpu[now]), '×', { atLeast: 1.25 });
  }
}

/** A p99 is made by the machine's slow moments. So the builds take turns of one second, and meet the same ones. */
export async function latencyAgainstRelease(servers, rounds) {
  const targets = {
    now: await startHookline(servers),
    released: await startHookline(servers, { program: buildRelease() }),
  };
  for (const target of Object.values(targets)) {
    await measureThroughput(target, 5000);
    await vacuumAndCheckpoint(target);
  }
  const arrivals = (target) => async () =>
    target.sink.take((await publishSteadily(target, 200, (seconds) => seconds < 1)).length);
  const tasks = { now: arrivals(targets.now), released: arrivals(targets.released) };
  await interleave(5, tasks);
  const runs = await interleave(30 * rounds, tasks);
  for (const share of [0.5, 0.99]) {
    const [now, released] = [percentile(runs.now.flat(), share), percentile(runs.released.flat(), share)];
    const name = `publish to arrival, p${share * 100}: ${now.toFixed(2)} ms, against ${released.toFixed(2)} in ${RELEASE.version}`;
    report(name, now / released, '×', { atMost: 1 });
  }
}

export async function secureReceivers(servers, rounds) {
  const { path, ...tls } = makeCertificate();
  const secure = await startHookline(servers, {
    sink: await startSink({ tls }),
    settings: { NODE_EXTRA_CA_CERTS: path },
  });
  const { rate } = await compare(servers, { https: secure, http: await startHookline(servers) }, rounds);
  report('https against http', rate.https / rate.http, '×', { atLeast: 0.8 });
}

export async function throughPgBouncer(servers, rounds) {
  async function newUrls() {
    const urls = await servers.newUrls();
    return { ...urls, DATABASE_URL: `${await startPgBouncer(urls.DATABASE_URL, 'transaction')}?pgbouncer=true` };
  }
  const targets = { pooled: await startHookline({ ...servers, newUrls }), direct: await startHookline(servers) };
  const { rate } = await compare(servers, targets, rounds);
  report('transaction pooling against direct', rate.pooled / rate.direct, '×', { atLeast: 0.8 });
}

export async function traced(servers, rounds) {
  const collector = await startCollector({ keeps: false });
  const settings = { OTEL_EXPORTER_OTLP_ENDPOINT: collector.url };
  const targets = { traced: await startHookline(servers, { settings }), untraced: await startHookline(servers) };
  const { rate } = await compare(servers, targets, rounds);
  report('every event traced, against none', rate.traced / rate.untraced, '×', { atLeast: 0.8 });
  await Promise.all(Object.values(targets.traced.processes).map((process) => process.stop()));
  const [{ count }] = await targets.traced.system.sql('SELECT count(*) FROM events');
  report('spans that arrived, for each event', collector.count / Number(count), '');
}

export async function latency(servers) {
  const target = await startHookline(servers);
  await measureThroughput(target, 5000);
  const answers = await publishSteadily(target, 200, (seconds) => seconds < 30);
  const arrivals = await target.sink.take(answers.length);
  report('publish to 202, p50', median(answers), 'ms');
  report('publish to arrival at 200 events a second, p50', median(arrivals), 'ms', { atMost: 15 });
  report('publish to arrival at 200 events a second, p99', percentile(arrivals, 0.99), 'ms', { atMost: 100 });
}

/** Events accepted a second, while the worker delivers them. */
export async function batches(servers, rounds) {
  const target = await startHookline(servers);
  const measure = (size, path, body) => async () => {
    const start = performance.now();
    await repeat(DELIVERIES / size, size === 1 ? PUBLISHERS : 4, (n) =>
      post(target, target.keys[n % target.keys.length], path, body()),
    );
    const rate = (DELIVERIES * 1000) / (performance.now() - start);
    await target.sink.take(DELIVERIES);
    return rate;
  };
  const tasks = { single: measure(1, '/events', newEvent), batch: measure(500, '/events/batch', () => batchOf(500)) };
  await interleave(1, tasks);
  const { single, batch } = await interleave(rounds, tasks);
  report('events accepted, one a request', median(single), '/s');
  report('events accepted, 500 a request', median(batch), '/s');
  report('batch against single', median(batch) / median(single), '×', { atLeast: 5 });
}

export async function workers(servers) {
  const settings = { HOOKLINE_WORKER_CONCURRENCY: '64' };
  const target = await startHookline(servers, { fanOut: 2, settings, sink: await startSink({ delayMs: 500 }) });
  const rates = [];
  for (const added of [0, 1, 2]) {
    await repeat(added, 1, () => target.system.run('worker'));
    const count = 2 ** added;
    await measureThroughput(target, 200 * count);
    rates.push(await measureThroughput(target, 2000 * count));
    report(`${count} × 64 requests in flight, to receivers that take 500 ms`, rates.at(-1), '/s');
  }
  report('4 workers against 1', rates[2] / rates[0], '×', { atLeast: 3.5 });
}
