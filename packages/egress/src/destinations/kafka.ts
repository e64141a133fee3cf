import { isIPv6 } from 'node:net';
import { normalHost } from '../schemes.ts';
import { UnreadableError } from './brokers/bytes.ts';
import { partitionOf, recordBatch } from './brokers/kafka-records.ts';
import {
  fetchMetadata,
  produce,
  saslAuthenticate,
  saslHandshake,
  type TopicMetadata,
} from './brokers/kafka-requests.ts';
import type { Link } from './brokers/link.ts';
import { Links } from './brokers/links.ts';
import { logInByScram } from './brokers/scram.ts';
import { Failure, refusal, type Destination, type Means, type ServiceAddress } from './destination.ts';
import { quoted, serviceDestination, type ServiceMessage } from './service.ts';

type Leaders = TopicMetadata['leaders'];

const LEADERS_KNOWN_FOR_MS = 60_000;
const LEADER_NOT_AVAILABLE = 5;
/** The broker that was asked no longer leads the partition. */
const MOVED = new Set([3, 6]);
const TOO_LARGE = new Set([10, 18]);

const REPLICAS = "Bring the topic's replicas back in sync.";
const ERRORS: Record<number, string | undefined> = {
  3: 'UNKNOWN_TOPIC_OR_PARTITION. Create the topic, or correct its name.',
  5: "LEADER_NOT_AVAILABLE. Check the cluster's health.",
  6: "NOT_LEADER_OR_FOLLOWER. Check the cluster's health.",
  7: `REQUEST_TIMED_OUT. ${REPLICAS}`,
  10: 'MESSAGE_TOO_LARGE. It is not tried again.',
  17: "INVALID_TOPIC_EXCEPTION. Correct the topic's name.",
  18: 'RECORD_LIST_TOO_LARGE. It is not tried again.',
  19: `NOT_ENOUGH_REPLICAS. ${REPLICAS}`,
  20: `NOT_ENOUGH_REPLICAS_AFTER_APPEND. ${REPLICAS}`,
  29: 'TOPIC_AUTHORIZATION_FAILED. Allow the user to write to the topic.',
  31: 'CLUSTER_AUTHORIZATION_FAILED. Allow the user to write to the topic.',
  34: 'ILLEGAL_SASL_STATE. This port takes no user and password; remove them, or use another port.',
  56: "KAFKA_STORAGE_ERROR. Check the broker's disks.",
  87: "INVALID_RECORD. Check the topic's rules for records.",
};

const failureOf = (code: number): Failure =>
  refusal(`Kafka refused the message. ${ERRORS[code] ?? `Its error code is ${code}.`}`, { final: TOO_LARGE.has(code) });

async function logIn(link: Link, message: ServiceMessage, { login, settings }: ServiceAddress): Promise<void> {
  if (!login) return;
  const { mechanism = 'plain' } = settings;
  const { workspaceKey, deadline } = message;
  const { errorCode, offered } = await saslHandshake(link, mechanism.toUpperCase(), workspaceKey);
  if (errorCode !== 0 && offered.length === 0) throw failureOf(errorCode);
  if (errorCode !== 0)
    throw refusal(
      `Kafka does not take ${mechanism}. Set mechanism to one of: ${quoted(offered.join(', '), [login.password])}`,
    );

  async function say(said: string): Promise<string> {
    const result = await saslAuthenticate(link, said);
    if (result.errorCode === 0) return result.answer;
    const reason = quoted(result.reason || 'SASL_AUTHENTICATION_FAILED', [login?.password]);
    throw refusal(`Kafka refused the login. ${reason} Check the URL's user and password, and mechanism.`);
  }
  if (mechanism === 'plain') return say(`\0${login.user}\0${login.password}`).then(() => {});
  await logInByScram(
    { ...login, digest: mechanism.endsWith('256') ? 'sha256' : 'sha512', workspaceKey, deadline },
    say,
  );
}

/** With the endpoint's scheme, so that the guard and TLS hold for it as they do for the endpoint's own URL. */
function urlOf({ host, port }: NonNullable<Leaders[number]>, { protocol }: URL): URL {
  const name = isIPv6(host) ? normalHost(`[${host}]`) : /^[\w.-]{1,253}$/.test(host) && normalHost(host);
  const url = name && port > 0 && URL.parse(`${protocol}//${name}:${port}`);
  if (url) return url;
  throw refusal('Kafka names a broker whose address is not valid. Check its advertised.listeners.');
}

/** The customer never typed this broker's address, and has to be told where it comes from. */
function ofNamedBroker(failure: unknown, broker: URL, { url }: ServiceMessage): unknown {
  if (!(failure instanceof Failure) || failure.error.code === 'destination' || broker.host === url.host) return failure;
  const hint = `The cluster names ${broker.host} as the partition's leader; check its advertised.listeners.`;
  return new Failure({ ...failure.error, message: `${failure.message} ${hint}` });
}

export function create({ sender, clock }: Means): Destination {
  const links = new Links(sender, "Kafka's protocol");
  const known = new WeakMap<ServiceAddress, { leaders: Promise<Leaders>; until: number }>();

  function run<Result>(
    broker: URL,
    message: ServiceMessage,
    address: ServiceAddress,
    work: (link: Link) => Promise<Result>,
  ): Promise<Result> {
    return links.run({ message, address, broker, greet: (link) => logIn(link, message, address), work });
  }

  function leadersOf(message: ServiceMessage, address: ServiceAddress): Promise<Leaders> {
    const now = clock.now().getTime();
    const kept = known.get(address);
    if (kept && now < kept.until) return kept.leaders;
    const topic = address.settings.topic as string;
    const leaders = run(message.url, message, address, async (link) => {
      const metadata = await fetchMetadata(link, topic, message.workspaceKey).catch((error: unknown) => {
        // That is all that a broker does which wants TLS or a login first.
        if (address.login || error instanceof UnreadableError || link.socket.bytesRead > 0) throw error;
        const text = `${message.url.host} closed the connection. Check whether it needs kafkas://, or a user and password.`;
        throw new Failure({ code: 'connection', message: text });
      });
      if (metadata.errorCode !== 0) throw failureOf(metadata.errorCode);
      return metadata.leaders;
    });
    known.set(address, { leaders, until: now + LEADERS_KNOWN_FOR_MS });
    return leaders;
  }

  /** Gives Kafka's error code. */
  async function append(message: ServiceMessage, address: ServiceAddress): Promise<number> {
    const { delivery, body, headers, deadline } = message;
    const key = delivery.eventOrderingKey || delivery.eventId;
    const leaders = await leadersOf(message, address);
    const partition = partitionOf(key, leaders.length);
    const leader = leaders[partition];
    if (!leader) return LEADER_NOT_AVAILABLE;
    const broker = urlOf(leader, message.url);
    return run(broker, message, address, (link) => {
      // Stamped with the event's time, a recovered event could be older than the topic's retention on arrival.
      const batch = recordBatch(key, body, headers, clock.now());
      const timeoutMs = Math.max(Math.round(deadline - performance.now()), 1);
      return produce(link, { topic: address.settings.topic as string, partition, batch, timeoutMs });
    }).catch((failure: unknown) => {
      throw ofNamedBroker(failure, broker, message);
    });
  }

  async function deliver(message: ServiceMessage, address: ServiceAddress): Promise<void> {
    try {
      let code = await append(message, address);
      if (MOVED.has(code)) {
        known.delete(address);
        code = await append(message, address);
      }
      if (code !== 0) throw failureOf(code);
    } catch (failure) {
      known.delete(address);
      throw failure;
    }
  }
  return serviceDestination(deliver, () => links.close());
}
