// `npm run bench -- [--rounds N] [scenario …]`. docs/reference/performance.md explains the scenarios.
import { availableParallelism, cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { stopAll } from '../test/support/clean-up.ts';
import { importEndpoints, relay } from './scenarios/moving-in.ts';
import * as costs from './scenarios/cost-of-history.ts';
import { exportHistory } from './scenarios/export.ts';
import { farServers } from './scenarios/far-servers.ts';
import * as incidents from './scenarios/incidents.ts';
import * as isolation from './scenarios/isolation.ts';
import { manyWorkspaces } from './scenarios/many-workspaces.ts';
import * as answering from './scenarios/neighbours-answering.ts';
import * as brokers from './scenarios/neighbours-brokers.ts';
import * as connecting from './scenarios/neighbours-connecting.ts';
import * as publishing from './scenarios/neighbours-publishing.ts';
import * as reading from './scenarios/neighbours-reading.ts';
import * as sending from './scenarios/neighbours-sending.ts';
import { realistic } from './scenarios/realistic.ts';
import * as shards from './scenarios/shards.ts';
import * as size from './scenarios/size.ts';
import * as sources from './scenarios/sources.ts';
import { startUp } from './scenarios/start-up.ts';
import * as throughput from './scenarios/throughput.ts';
import { startServers } from './targets.ts';

/** The export `largeFeedPages` is the scenario `large-feed-pages`. */
const NEIGHBOURS = Object.entries({
  ...publishing,
  ...reading,
  ...sending,
  ...connecting,
  ...answering,
  ...brokers,
}).map(([name, scenario]) => [name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`), scenario]);

const SCENARIOS = {
  realistic,
  'fan-out-1': throughput.againstBaselines(1),
  'fan-out-5': throughput.againstBaselines(5),
  https: throughput.secureReceivers,
  pgbouncer: throughput.throughPgBouncer,
  tracing: throughput.traced,
  latency: throughput.latency,
  release: throughput.againstRelease,
  'release-latency': throughput.latencyAgainstRelease,
  batches: throughput.batches,
  workers: throughput.workers,
  cluster: shards.cluster,
  shards: shards.shards,
  'idle-shards': shards.idleShards,
  'many-workspaces': manyWorkspaces,
  'far-servers': farServers,
  hanging: isolation.hanging,
  'hanging-at-once': isolation.hangingAtOnce,
  'during-burst': isolation.duringBurst,
  'stalled-names': isolation.stalledNames,
  waiting: isolation.waiting,
  recovery: isolation.recovery,
  freeze: incidents.freeze,
  frozen: incidents.frozen,
  cancel: incidents.cancel,
  'cancel-everywhere': incidents.cancelEverywhere,
  backlog: size.backlog,
  'large-events': size.largeEvents,
  history: size.history,
  overview: size.overview,
  'at-rest': size.atRest,
  'start-up': startUp,
  storage: costs.storage,
  purge: costs.purge,
  'steady-purge': costs.steadyPurge,
  upgrade: costs.upgrade,
  export: exportHistory,
  relay,
  'source-kafka': sources.kafka,
  'source-rabbitmq': sources.rabbitMq,
  'source-sqs': sources.sqs,
  import: importEndpoints,
  ...Object.fromEntries(NEIGHBOURS),
};

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { rounds: { type: 'string', default: '5' } },
});
if (positionals.some((name) => !(name in SCENARIOS))) {
  console.error(`The scenarios are: ${Object.keys(SCENARIOS).join(', ')}.`);
  process.exit(1);
}

process.once('SIGINT', () => void stopAll().then(() => process.exit(130)));
console.log(`${availableParallelism()} × ${cpus()[0].model}, Node ${process.version}`);
for (const name of positionals.length > 0 ? positionals : Object.keys(SCENARIOS)) {
  console.log(name);
  try {
    await SCENARIOS[name](await startServers(), Number(values.rounds));
  } finally {
    await stopAll();
  }
}
process.exit(0);
