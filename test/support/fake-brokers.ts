// Servers that say just enough of a broker's protocol to misbehave, or to ask for what the test servers lack.
import net from 'node:net';
import tls from 'node:tls';
import * as amqp from '../../packages/egress/src/destinations/brokers/amqp.ts';
import { counted, int16, int32, int64, join } from '../../packages/egress/src/destinations/brokers/bytes.ts';
import { listenOnLoopback } from './receiver.ts';

/** `serve` gets each connection. `open` counts those that have not closed, and `opened` all so far. */
export async function startTcpServer(serve, certificate = undefined) {
  const fake = { open: 0, opened: 0 };
  function accept(socket) {
    fake.open++;
    fake.opened++;
    socket.on('error', () => {}).on('close', () => fake.open--);
    serve(socket.resume());
  }
  const server = certificate ? tls.createServer(certificate, accept) : net.createServer(accept);
  return Object.assign(fake, { port: await listenOnLoopback(server) });
}

/** Writes `bytes` for as long as the other side reads. */
export function flood(socket, bytes) {
  const chunk = Buffer.alloc(bytes.length * 4096, bytes);
  const write = () => socket.write(chunk, (error) => error || setImmediate(write));
  write();
}

const { METHODS, methodFrame, shortText } = amqp;
export const AMQP_ACK = methodFrame(1, METHODS.ack, int64(1), Buffer.of(0));
export const AMQP_BLOCKED = methodFrame(0, METHODS.blocked, shortText('low on memory'));

/** Lets anybody log in, and calls `onPublish` with the socket for whatever comes after that. */
export async function startFakeRabbit(onPublish) {
  const fake = await startTcpServer((socket) => {
    const answers = [
      methodFrame(0, METHODS.start),
      methodFrame(0, METHODS.tune, int16(0), int32(0), int16(0)),
      methodFrame(0, METHODS.openOk),
      methodFrame(1, METHODS.openChannelOk),
      methodFrame(1, METHODS.selectConfirmsOk),
    ];
    socket.on('data', () => (answers.length > 0 ? socket.write(answers.shift()) : onPublish(socket)));
  });
  return Object.assign(fake, { url: `amqp://user:the-password@127.0.0.1:${fake.port}` });
}

export const kafkaText = (text) => counted(int16, text);
const ONE = int32(1);

/** The answer to Metadata, for a topic `events` of one partition. */
export const kafkaMetadata = (host, port) =>
  join(
    join(int32(0), ONE, ONE, kafkaText(host), int32(port), int16(-1), int16(-1), ONE),
    join(ONE, int16(0), kafkaText('events'), Buffer.of(0), ONE, int16(0), int32(0), ONE, int32(0), int32(0)),
  );

export const KAFKA_PRODUCED = join(ONE, kafkaText('events'), ONE, int32(0), int16(0));

/** `answers` has a function for each API's key. It gets the request's fields and the socket, and gives those of the answer. */
export async function startFakeKafka(answers = {}, certificate = undefined) {
  const fake = await startTcpServer((socket) => {
    let unread = Buffer.alloc(0);
    socket.on('data', (chunk) => {
      unread = join(unread, chunk);
      if (unread.length < 4 || unread.length < 4 + unread.readInt32BE()) return;
      const request = unread;
      unread = Buffer.alloc(0);
      const all = { 0: () => KAFKA_PRODUCED, 3: () => kafkaMetadata('127.0.0.1', fake.port), ...answers };
      const fields = all[request.readInt16BE(4)](request.subarray(14 + request.readInt16BE(12)), socket);
      if (fields) socket.write(counted(int32, join(request.subarray(8, 12), fields)));
    });
  }, certificate);
  return Object.assign(fake, { url: `${certificate ? 'kafkas' : 'kafka'}://127.0.0.1:${fake.port}` });
}
