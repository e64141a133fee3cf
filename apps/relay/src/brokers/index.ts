import { parseAddress, SOURCES, type Address } from './address.ts';
import { wrongDeadLetter, wrongSource, type Broker } from './broker.ts';

type Kind = () => Promise<{ createBroker(address: Address, deadLetter: string): Broker }>;

// A client library is loaded only for its own kind of source.
const kafka: Kind = () => import('./kafka.ts');
const rabbitMq: Kind = () => import('./rabbitmq.ts');
const sqs: Kind = () => import('./sqs.ts');

const BY_SCHEME = new Map(
  Object.entries({ kafka, kafkas: kafka, amqp: rabbitMq, amqps: rabbitMq, http: sqs, https: sqs }),
);

export async function findBroker(url: string, deadLetter: string | undefined): Promise<Broker> {
  const address = parseAddress(url);
  const kind = BY_SCHEME.get(address.scheme);
  if (!kind) throw wrongSource(`${SOURCES}.`);
  if (!deadLetter) throw wrongDeadLetter('name the topic or queue that gets the messages which Hookline refuses.');
  return (await kind()).createBroker(address, deadLetter);
}
