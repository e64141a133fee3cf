// Starts the named brokers and prints their URLs. They have a process of their own, so that they delay no measurement.
import * as fakes from '../test/support/fake-brokers.ts';

const [PRODUCE, METADATA] = [0, 3];
const BROKERS = {
  hangingRabbit: () => fakes.startFakeRabbit(() => {}),
  hangingKafka: () => fakes.startFakeKafka({ [PRODUCE]: () => {} }),
  blockingRabbit: () => fakes.startFakeRabbit((socket) => socket.write(fakes.AMQP_BLOCKED)),
  endlessRabbit: () => fakes.startFakeRabbit((socket) => fakes.flood(socket, fakes.AMQP_BLOCKED)),
  endlessKafka: () => fakes.startFakeKafka({ [PRODUCE]: (_, socket) => fakes.flood(socket, Buffer.of(0, 0, 16, 0)) }),
  /** The cluster names a loopback address that the benchmark's guard does not allow. */
  async forbiddenKafka() {
    const broker = await fakes.startFakeKafka({ [METADATA]: () => fakes.kafkaMetadata('127.0.0.2', broker.port) });
    return broker;
  },
};

const brokers = await Promise.all(process.argv.slice(2).map((name) => BROKERS[name]()));
const total = (count) => brokers.reduce((sum, broker) => sum + broker[count], 0);
console.log(`ready at ${brokers.map(({ url }) => url).join(' ')}`);
process.on('SIGUSR2', () => console.log(`opened ${total('opened')}, open ${total('open')}`));
