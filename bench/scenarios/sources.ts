import { setTimeout as pause } from 'node:timers/promises';
import { startKafka, startMoto, startRabbitMq } from '../../test/support/brokers.ts';
import { kafkaSource, rabbitSource, sqsSource } from '../../test/support/sources.ts';
import { report } from '../report.ts';
import { startHookline } from '../targets.ts';

/** Multiplied by the rounds. moto slows down with the length of its queue, and is itself the limit. */
const MESSAGES = { kafka: 10_000, rabbitMq: 10_000, sqs: 200 };
/** The mock cluster keeps only the newest 5 MB of a partition. */
const MESSAGES_PER_PARTITION = 5000;
const GOAL = { atLeast: 2000 };

/** A backlog that waits at the broker before the relay starts. Each event is delivered to one endpoint meanwhile. */
async function drain(servers, source, count, goal) {
  const { system, url, workspaces } = await startHookline(servers);
  await source.create();
  await source.send(
    Array.from({ length: count }, (_, n) => {
      const workspace_id = workspaces[n % workspaces.length].id;
      const body = JSON.stringify({ workspace_id, type: 'invoice.paid', data: { n, note: 'x'.repeat(200) } });
      return { id: `message-${n}`, lane: n, body };
    }),
  );
  const published = async () => Number((await system.sql('SELECT sum(sequence) FROM workspace_counters'))[0].sum);
  const before = await published();
  const relay = await system.run('relay', { HOOKLINE_URL: url, ...source.env });

  /** Gives the time and the number by then. */
  async function reach(wanted) {
    for (const deadline = Date.now() + 300_000; Date.now() < deadline; await pause(20)) {
      const done = (await published()) - before;
      if (done >= wanted) return [performance.now(), done];
    }
    throw new Error(`Fewer than ${wanted} messages were published:\n${relay.output()}`);
  }
  // From the first batch on, which leaves out the wait to join a Kafka group.
  const [start, first] = await reach(1);
  const [end] = await reach(count);
  report(`a backlog of ${count} messages`, (1000 * (count - first)) / (end - start), '/s', goal);
  await relay.stop();
  const [doubled, left] = [(await published()) - before - count, await source.left()];
  if (doubled !== 0 || left !== 0) throw new Error(`${doubled} were doubled, and ${left} are left at the broker.`);
}

export async function kafka(servers, rounds) {
  const count = MESSAGES.kafka * rounds;
  await drain(
    servers,
    kafkaSource(await startKafka(), 'events', Math.ceil(count / MESSAGES_PER_PARTITION)),
    count,
    GOAL,
  );
}

export async function rabbitMq(servers, rounds) {
  await drain(servers, rabbitSource(await startRabbitMq(), 'events'), MESSAGES.rabbitMq * rounds, GOAL);
}

export async function sqs(servers, rounds) {
  await drain(servers, sqsSource(await startMoto(), 'events'), MESSAGES.sqs * rounds, undefined);
}
