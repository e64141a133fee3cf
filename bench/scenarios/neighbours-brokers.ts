// What a bystander gets while others' brokers misbehave. Each export is a scenario of `npm run bench`.
import * as fakes from '../../test/support/fake-brokers.ts';
import { reportBystander, startWithBystander } from '../bystander.ts';
import { report } from '../report.ts';
import { batchOf, post, repeat } from '../traffic.ts';

const WORKSPACES = 20;
const [PRODUCE, METADATA] = [0, 3];
const POLICY = { destinations: ['rabbitmq', 'kafka'] };

/** Each workspace has five endpoints at one of the brokers, and publishes 200 events. */
async function beside(servers, brokers) {
  const target = await startWithBystander(servers);
  const keys = [];
  await repeat(WORKSPACES, 4, async (n) => {
    const { url } = brokers[n % brokers.length];
    const destination = url.startsWith('amqp') ? { type: 'rabbitmq' } : { type: 'kafka', topic: 'events' };
    keys.push((await target.addWorkspace(Array(5).fill(url), { destination }, POLICY)).key);
  });
  const meanwhile = () => repeat(keys.length, 2, (n) => post(target, keys[n], '/events/batch', batchOf(200)));
  await reportBystander(target, [], { seconds: 20, meanwhile });
  const total = (count) => brokers.reduce((sum, broker) => sum + broker[count], 0);
  report('connections that their brokers got', total('opened'), '');
  report('of those, open at the end', total('open'), '');
}

export async function hangingBrokers(servers) {
  await beside(servers, [await fakes.startFakeRabbit(() => {}), await fakes.startFakeKafka({ [PRODUCE]: () => {} })]);
}

export async function blockingBrokers(servers) {
  await beside(servers, [await fakes.startFakeRabbit((socket) => socket.write(fakes.AMQP_BLOCKED))]);
}

/** The cluster names a loopback address that the benchmark's guard does not allow. */
export async function forbiddenBrokers(servers) {
  const broker = await fakes.startFakeKafka({ [METADATA]: () => fakes.kafkaMetadata('127.0.0.2', broker.port) });
  await beside(servers, [broker]);
}

export async function endlessBrokers(servers) {
  const rabbit = await fakes.startFakeRabbit((socket) => fakes.flood(socket, fakes.AMQP_BLOCKED));
  const kafka = await fakes.startFakeKafka({ [PRODUCE]: (_, socket) => fakes.flood(socket, Buffer.of(0, 0, 16, 0)) });
  await beside(servers, [rabbit, kafka]);
}
