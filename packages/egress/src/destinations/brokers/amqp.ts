// The frames of AMQP 0-9-1 that a publisher needs.
import { ByteReader, counted, int16, int32, int64, int8, join, UnreadableError } from './bytes.ts';
import type { Link } from './link.ts';

const method = (classId: number, methodId: number): number => classId * 0x10000 + methodId;

export const METHODS = {
  start: method(10, 10),
  startOk: method(10, 11),
  tune: method(10, 30),
  tuneOk: method(10, 31),
  open: method(10, 40),
  openOk: method(10, 41),
  close: method(10, 50),
  blocked: method(10, 60),
  unblocked: method(10, 61),
  openChannel: method(20, 10),
  openChannelOk: method(20, 11),
  closeChannel: method(20, 40),
  publish: method(60, 40),
  return: method(60, 50),
  ack: method(60, 80),
  nack: method(60, 120),
  selectConfirms: method(85, 10),
  selectConfirmsOk: method(85, 11),
};

export const PROTOCOL_HEADER = Buffer.from('AMQP\x00\x00\x09\x01', 'latin1');
/** The protocol's least. A broker that asked for less could have us cut a body into a million frames. */
export const MIN_FRAME_BYTES = 4096;

const [METHOD_FRAME, HEADER_FRAME, BODY_FRAME] = [1, 2, 3];
const FRAME_END = 0xce;
const FRAME_OVERHEAD = 8;
const BASIC_CLASS = 60;
/** Content type, headers, delivery mode, message id, timestamp and type. */
const PROPERTY_FLAGS = 0b1011_0000_1110_0000;
const PERSISTENT = 2;
const MANDATORY = 1;

export const shortText = (text: string): Buffer => counted(int8, text);
export const longText = (text: string): Buffer => counted(int32, text);
export const readShortText = (reader: ByteReader): string => reader.take(reader.unsigned(1)).toString();

interface Table {
  [name: string]: string | true | Table;
}

function tableValue(value: Table[string]): Buffer {
  if (typeof value === 'string') return join(Buffer.from('S'), longText(value));
  return value === true ? Buffer.from('t\x01') : join(Buffer.from('F'), table(value));
}

export function table(fields: Table): Buffer {
  return counted(
    int32,
    join(...Object.entries(fields).flatMap(([name, value]) => [shortText(name), tableValue(value)])),
  );
}

const frame = (type: number, channel: number, payload: Buffer): Buffer[] => [
  int8(type),
  int16(channel),
  int32(payload.length),
  payload,
  int8(FRAME_END),
];

export const methodFrame = (channel: number, id: number, ...fields: Buffer[]): Buffer =>
  join(...frame(METHOD_FRAME, channel, join(int32(id), ...fields)));

export interface Publication {
  exchange: string;
  routingKey: string;
  contentType: string;
  headers: Record<string, string>;
  id: string;
  createdAt: Date;
  type: string;
  body: Buffer;
}

/** A persistent message on channel 1, which the broker returns if no queue takes it. */
export function publishFrames(message: Publication, maxFrameBytes: number): Buffer {
  const { body } = message;
  const route = [int16(0), shortText(message.exchange), shortText(message.routingKey), int8(MANDATORY)];
  const header = join(
    int16(BASIC_CLASS),
    int16(0),
    int64(body.length),
    int16(PROPERTY_FLAGS),
    shortText(message.contentType),
    table(message.headers),
    int8(PERSISTENT),
    shortText(message.id),
    int64(Math.floor(message.createdAt.getTime() / 1000)),
    shortText(message.type),
  );
  const parts = [methodFrame(1, METHODS.publish, ...route), ...frame(HEADER_FRAME, 1, header)];
  const step = maxFrameBytes - FRAME_OVERHEAD;
  for (let at = 0; at < body.length; at += step) parts.push(...frame(BODY_FRAME, 1, body.subarray(at, at + step)));
  return Buffer.concat(parts);
}

/** We turn heartbeats off, and hang up on a returned message before its content. So only methods are expected. */
export async function readMethod(link: Link): Promise<{ id: number; fields: ByteReader }> {
  const head = await link.read(7);
  if (head[0] !== METHOD_FRAME) throw new UnreadableError();
  const rest = await link.read(head.readUInt32BE(3) + 1);
  if (rest.at(-1) !== FRAME_END) throw new UnreadableError();
  const fields = new ByteReader(rest);
  return { id: fields.unsigned(4), fields };
}
