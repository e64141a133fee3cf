import { membersOf, TEST_EVENT_TYPE } from '@hookline/contract';
import {
  headerName,
  MEDIA_TYPES,
  namesOf,
  newSecret,
  PLACEHOLDER,
  RenderError,
  signAttempt,
  signerOf,
  type Parts,
} from '@hookline/signing/formats';
import { code, fenced, indented, table, type Section } from '../markdown.ts';
import type { Reader } from '../reader.ts';

export const SAMPLE_URL = 'https://example.com/webhooks';
const SAMPLE_TIME = new Date('2027-01-15T09:30:00.000Z');
const TEST_EVENT = { name: TEST_EVENT_TYPE, example: '{"message":"This is a test event."}' };
const MAX_SAMPLE_LENGTH = 2000;

const MEANINGS: Record<string, string> = {
  id: "the event's id",
  type: "the event's type",
  created_at: 'when the event happened, in ISO 8601',
  created: 'when the event happened, in Unix seconds',
  sequence: 'a number that rises with each of your events, and that a test lacks',
  workspace_id: 'the id of your account',
  resource_id: 'the id of what the event is about, if it has one',
  idempotency_key: 'an id that is unique to the event',
  data: "the event's data, which depends on its type",
  delivery_id: "the delivery's id, which a retry keeps",
  endpoint_id: "your endpoint's id",
  attempt: "the attempt's number, from 1",
  timestamp: 'when this attempt was sent, in Unix seconds',
  timestamp_ms: 'when this attempt was sent, in Unix milliseconds',
  timestamp_iso: 'when this attempt was sent, in ISO 8601',
  brand: "the sender's name",
  signature: 'the signature',
  previous_signature: "the old secret's signature, sent only during a rotation",
};

const meaningOf = (name: string): string => MEANINGS[name] ?? `that part of the event's data`;

/** As in `t=<timestamp>,v1=<signature>`. */
export const spelled = (parts: Parts): string =>
  parts.map((part) => (typeof part === 'string' ? part : `<${part.name}>`)).join('');

function explain(parts: Parts): string {
  const names = [...new Set(namesOf(parts))];
  const [only] = names;
  if (only === undefined) return `Always ${code(spelled(parts))}.`;
  if (parts.length === 1)
    return only.startsWith('data.')
      ? `The event's ${code(only)}.`
      : `${meaningOf(only).replace(/^./, (first) => first.toUpperCase())}.`;
  const others = names.filter((name) => name !== 'signature').map((name) => `${code(name)} is ${meaningOf(name)}`);
  return `${code(spelled(parts))}${others.length > 0 ? `, where ${others.join(', and ')}` : ''}.`;
}

/** The template's values that are not objects, by their paths. */
function bodyRows(json: string, path: string[] = []): string[][] {
  if (json.startsWith('{') && path.length < 4)
    return membersOf(json).flatMap(({ key, text }) => bodyRows(text, [...path, key]));
  const pieces = json.startsWith('"') ? (JSON.parse(json) as string).split(PLACEHOLDER) : json.split(PLACEHOLDER);
  const parts = pieces
    .map((piece, at) => (at % 2 === 1 ? { name: piece.trim() } : piece))
    .filter((part) => part !== '');
  return [[path.length > 0 ? code(path.join('.')) : 'The whole body', explain(parts)]];
}

/** Made by the code that makes real ones. Nothing if the format cannot make a request of this example. */
function sampleRequest(
  { format, policy: { brand } }: Reader,
  type: { name: string; example: string | null },
): string | undefined {
  const { content_type } = format.definition;
  const event = {
    id: 'evt_0mh7k2c9x4t8r5w1n6b3q0zj',
    type: type.name,
    createdAt: SAMPLE_TIME,
    sequence: 1042,
    data: Buffer.from(type.example ?? '{}'),
    workspaceId: 'your_account',
  };
  const ids = { deliveryId: 'dlv_0mh7k2c9y7d2f6g0s4v8p1ea', endpointId: 'ep_0mg2a5e8h1k4n7r0u3x6b9cf' };
  const attempt = { ...ids, number: 1, startedAt: SAMPLE_TIME, brand, url: SAMPLE_URL };
  // The same text each time, with the right length for the format.
  const secret = newSecret(format).replace(/(?<=_.*)[^=_]/g, '0');
  try {
    const body = format.body.render(event, content_type);
    const { headers } = signAttempt(format, { event, attempt, body }, [signerOf(format, secret)]);
    const lines = Object.entries({ 'Content-Type': MEDIA_TYPES[content_type], ...headers }).map((pair) =>
      pair.join(': '),
    );
    return `POST /webhooks HTTP/1.1\n${lines.join('\n')}\n\n${content_type === 'json' ? indented(body.toString()) : body.toString()}`;
  } catch (error) {
    if (error instanceof RenderError) return undefined;
    throw error;
  }
}

export function deliveries(reader: Reader): Section {
  const { format, policy, types } = reader;
  const isJson = format.definition.content_type === 'json';
  const type = types.find(
    ({ example, deprecated }) => !deprecated && example !== null && example.length <= MAX_SAMPLE_LENGTH,
  );
  const sample = (type && sampleRequest(reader, type)) ?? sampleRequest(reader, TEST_EVENT);
  return {
    title: 'What you receive',
    blocks: [
      isJson
        ? 'Each event arrives as one `POST` with a JSON body, which is indented here for reading.'
        : 'Each event arrives as one `POST` with a form as its body. A nested value is JSON text.',
      sample !== undefined && fenced('http', sample),
      table(['In the body', 'Holds'], bodyRows(format.body.text)),
      table(
        ['Header', 'Holds'],
        format.headers.map((header) => [code(headerName(header, policy.brand)), explain(header.value)]),
      ),
      'Header names may arrive in any case. New fields and new event types may appear at any time, so skip a field that you do not know, and answer a type that you do not know with a 2xx.',
      'Numbers keep all their digits. Many JSON parsers round integers above 2^53 and read fractions as floats, so take care with amounts that are not strings.',
    ],
  };
}
