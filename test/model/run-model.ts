// `npm run model`: many random sequences. Each has a seed of its own, counted up from `--seed`.
import { parseArgs } from 'node:util';
import { stopAll } from '../support/clean-up.ts';
import startServers from '../support/start-servers.ts';
import { describeFailure, trySeed } from './runner.ts';
import { replay } from './sequence.ts';
import { startRig } from './world.ts';

const { values } = parseArgs({
  options: {
    seed: { type: 'string', default: '1' },
    count: { type: 'string' },
    steps: { type: 'string', default: '50' },
    systems: { type: 'string', default: '2' },
    'shrink-seconds': { type: 'string', default: '120' },
    without: { type: 'string', default: '' },
    replay: { type: 'string' },
    'keep-going': { type: 'boolean' },
  },
});

function wholeNumber(name, text = values[name]) {
  if (!/^\d+$/.test(text)) throw new Error(`--${name} takes a whole number, not "${text}".`);
  return Number(text);
}

const firstSeed = wholeNumber('seed');
const count = wholeNumber('count', values.count ?? (values.replay ? '1' : '2000'));
const options = {
  steps: wholeNumber('steps'),
  shrinkSeconds: wholeNumber('shrink-seconds'),
  without: values.without.split(','),
};
const startedAt = performance.now();
const tally = { started: 0, passed: 0, failed: 0 };

function tell() {
  const seconds = Math.round((performance.now() - startedAt) / 1000);
  console.log(`${tally.passed} sequences have passed and ${tally.failed} have failed, in ${seconds} s.`);
}

async function work(rig) {
  while (tally.started < count && (tally.failed === 0 || values['keep-going'])) {
    const seed = firstSeed + tally.started++;
    const failure = await (values.replay ? replay(rig, JSON.parse(values.replay)) : trySeed(rig, seed, options));
    if (failure) console.log(`\nBROKEN${values.replay ? '' : ` with seed ${seed}`}. ${describeFailure(failure)}\n`);
    tally[failure ? 'failed' : 'passed']++;
    if (!failure && tally.passed % 100 === 0 && tally.passed < count) tell();
  }
}

process.once('SIGINT', () => {
  tell();
  void stopAll().finally(() => process.exit(130));
});
try {
  await startServers();
  const rigs = [];
  while (rigs.length < Math.max(Math.min(wholeNumber('systems'), count), 1)) rigs.push(await startRig());
  await Promise.all(rigs.map(work));
  tell();
  if (tally.failed > 0) process.exitCode = 1;
} finally {
  await stopAll();
}
