import { percentDecode } from '../guard.ts';
import * as amqp from './brokers/amqp.ts';
import { int16, int32, int8, join, UnreadableError, type ByteReader } from './brokers/bytes.ts';
import type { Link } from './brokers/link.ts';
import { Links } from './brokers/links.ts';
import { refusal, type Destination, type Failure, type Means, type ServiceAddress } from './destination.ts';
import { quoted, serviceDestination, type ServiceMessage } from './service.ts';

const { METHODS, methodFrame, shortText, longText, readShortText } = amqp;

const MAX_FRAME_BYTES = 128 * 1024;
const MAX_ANSWER_BYTES = 16 * 1024;
/** How often a broker may say that it blocks, or no longer does, before one answer. */
const MAX_NOTICES = 32;
const FAREWELL = methodFrame(0, METHODS.close, int16(200), shortText(''), int32(0));
const CLIENT = amqp.table({ capabilities: { authentication_failure_close: true, 'connection.blocked': true } });

const ADVICE: [RegExp, string][] = [
  [/^ACCESS_REFUSED - Login/, "Check the URL's user and password."],
  [/^NOT_ALLOWED - (access to )?vhost/, "Check the virtual host in the URL's path, and that the user may use it."],
  [/^ACCESS_REFUSED/, 'Allow the user to write to the exchange.'],
  [/^NOT_FOUND/, 'Create the exchange, or correct its name.'],
  [/^NO_ROUTE/, 'No queue is bound for its routing key. Bind one, or correct exchange and routing_key.'],
  [/connection limit/, "Lower the endpoint's max_concurrency, which is the most connections that it uses at once."],
];

function failureOf(fields: ByteReader, { login }: ServiceAddress): Failure {
  fields.take(2);
  const reason = quoted(readShortText(fields), [login?.password]);
  const start = `RabbitMQ refused the message. ${reason}`;
  if (/message size \d+ is larger/.test(reason))
    return refusal(`${start} It is too large, and is not tried again.`, { final: true });
  return refusal([start, ...(ADVICE.find(([pattern]) => pattern.test(reason))?.slice(1) ?? [])].join(' '));
}

/** Gives the fields of the method that is wanted. Any other is a refusal. */
async function expect(link: Link, wanted: number, address: ServiceAddress): Promise<ByteReader> {
  for (let notices = 0; notices < MAX_NOTICES; notices++) {
    const { id, fields } = await amqp.readMethod(link);
    if (id === wanted) return fields;
    // A return comes before its message's confirmation.
    if ([METHODS.close, METHODS.closeChannel, METHODS.return].includes(id)) throw failureOf(fields, address);
    if (id === METHODS.nack) throw refusal('RabbitMQ did not take the message. Check whether a queue is full or down.');
    if (id === METHODS.blocked)
      link.excuse = `RabbitMQ blocks publishing: ${quoted(readShortText(fields), [address.login?.password])} Clear the broker's alarm.`;
    else if (id === METHODS.unblocked) link.excuse = undefined;
    else break;
  }
  throw new UnreadableError();
}

/** Gives the size of the largest frame that may be sent. */
async function logIn(link: Link, { url }: ServiceMessage, address: ServiceAddress): Promise<number> {
  const { user = '', password = '' } = address.login ?? {};
  const call = (request: Buffer, wanted: number): Promise<ByteReader> => {
    link.ask(request, MAX_ANSWER_BYTES);
    return expect(link, wanted, address);
  };
  await call(amqp.PROTOCOL_HEADER, METHODS.start);
  const credentials = [shortText('PLAIN'), longText(`\0${user}\0${password}`), shortText('en_US')];
  const tune = await call(methodFrame(0, METHODS.startOk, CLIENT, ...credentials), METHODS.tune);
  tune.take(2);
  const frameBytes = Math.min(tune.unsigned(4) || MAX_FRAME_BYTES, MAX_FRAME_BYTES);
  if (frameBytes < amqp.MIN_FRAME_BYTES) throw new UnreadableError();
  // One channel, and no heartbeats: an attempt has its timeout, and an idle link is soon closed.
  const tuned = methodFrame(0, METHODS.tuneOk, int16(1), int32(frameBytes), int16(0));
  const virtualHost = percentDecode(url.pathname.slice(1)).toString() || '/';
  await call(join(tuned, methodFrame(0, METHODS.open, shortText(virtualHost), shortText(''), int8(0))), METHODS.openOk);
  link.farewell = FAREWELL;
  await call(methodFrame(1, METHODS.openChannel, shortText('')), METHODS.openChannelOk);
  await call(methodFrame(1, METHODS.selectConfirms, int8(0)), METHODS.selectConfirmsOk);
  return frameBytes;
}

function publicationOf({ delivery, headers, body }: ServiceMessage, { settings }: ServiceAddress): amqp.Publication {
  return {
    exchange: settings.exchange ?? '',
    routingKey: settings.routing_key ?? delivery.eventType,
    contentType: headers['content-type'] ?? headers['Content-Type'] ?? '',
    headers,
    id: delivery.eventId,
    createdAt: delivery.eventCreatedAt,
    type: delivery.eventType,
    body,
  };
}

export function create({ sender }: Means): Destination {
  const links = new Links(sender, 'AMQP 0-9-1');
  const frameSizes = new WeakMap<Link, number>();

  async function deliver(message: ServiceMessage, address: ServiceAddress): Promise<void> {
    if (!address.login) throw refusal('RabbitMQ needs a user and a password. Put them in the URL.');
    await links.run({
      message,
      address,
      broker: message.url,
      greet: async (link) => void frameSizes.set(link, await logIn(link, message, address)),
      work(link) {
        const frames = amqp.publishFrames(publicationOf(message, address), frameSizes.get(link) as number);
        // A message that is returned comes back whole.
        link.ask(frames, frames.length + MAX_ANSWER_BYTES);
        return expect(link, METHODS.ack, address);
      },
    });
  }
  return serviceDestination(deliver, () => links.close());
}
