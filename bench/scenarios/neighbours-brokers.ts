// What a bystander gets while others' brokers misbehave. Each export is a scenario of `npm run bench`.
import { startProcess } from '../../test/support/process.ts';
import { reportBystander, startWithBystander } from '../bystander.ts';
import { report } from '../report.ts';
import { batchOf, post, repeat } from '../traffic.ts';

const WORKSPACES = 20;
const POLICY = { destinations: ['rabbitmq', 'kafka'] };

/** Each workspace has five endpoints at one of the brokers, and publishes 200 events. */
async function beside(servers, ...names) {
  const brokers = startProcess(process.execPath, ['scripts/run-typescript.js', 'bench/bad-brokers.ts', ...names], {
    cwd: '.',
  });
  const urls = (await brokers.printed(/ready at (.+)/))[1].split(' ');
  const target = await startWithBystander(servers);
  const keys = [];
  await repeat(WORKSPACES, 4, async (n) => {
    const url = urls[n % urls.length];
    const destination = url.startsWith('amqp') ? { type: 'rabbitmq' } : { type: 'kafka', topic: 'events' };
    keys.push((await target.addWorkspace(Array(5).fill(url), { destination }, POLICY)).key);
  });
  const meanwhile = () => repeat(keys.length, 2, (n) => post(target, keys[n], '/events/batch', batchOf(200)));
  await reportBystander(target, [], { seconds: 20, meanwhile });
  process.kill(brokers.pid, 'SIGUSR2');
  const [, opened, open] = await brokers.printed(/opened (\d+), open (\d+)/);
  report('connections that their brokers got', Number(opened), '');
  report('of those, open at the end', Number(open), '');
}

export const hangingBrokers = (servers) => beside(servers, 'hangingRabbit', 'hangingKafka');
export const blockingBrokers = (servers) => beside(servers, 'blockingRabbit');
export const forbiddenBrokers = (servers) => beside(servers, 'forbiddenKafka');
export const endlessBrokers = (servers) => beside(servers, 'endlessRabbit', 'endlessKafka');
