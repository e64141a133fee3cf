import { createHash, randomUUID } from 'node:crypto';
import {
  invalid,
  LIMITS,
  membersOf,
  publishSchema,
  rawEntries,
  RawJson,
  validate,
  type NewEvent,
} from '@hookline/contract';
import { SetupError } from '@hookline/runtime';
import { DefinitionError, PLACEHOLDER, RenderError, Template } from '@hookline/signing/formats';
import type { Message } from './broker.ts';

export interface Reading {
  /** The broker's `name`. */
  source: string;
  template: Template | undefined;
  /** For a message that names none. */
  workspaceId: string | undefined;
}

// Drops a byte order mark.
const utf8 = new TextDecoder('utf-8', { fatal: true });
/** An application's own messages often have numbers where Hookline takes text. */
const IDS = ['workspace_id', 'idempotency_key', 'resource_id', 'ordering_key'];
/** A message is no event yet, so it has none of an event's other placeholders. */
const NO_FACTS = { id: '', type: '', createdAt: new Date(0), sequence: null };

const wrongTemplate = (problem: string): SetupError =>
  new SetupError(`--template or HOOKLINE_RELAY_TEMPLATE: ${problem}`);

/** A fault that is found here would otherwise send every message to the dead letters. */
export function compileTemplate(json: string): Template {
  let template: Template;
  let value: unknown;
  try {
    value = JSON.parse(json);
    template = new Template(json, 'template');
  } catch (error) {
    const { message } = error as Error;
    throw wrongTemplate(error instanceof DefinitionError ? message : `not JSON. ${message}`);
  }
  const foreign = [...json.matchAll(new RegExp(PLACEHOLDER, 'g'))].find(([, name = '']) => !/^\s*data\b/.test(name));
  if (foreign)
    throw wrongTemplate(`a message has no ${foreign[0]}. Use {{data}} for the whole of it, or {{data.some.path}}.`);
  if (typeof value === 'string' && /^\{\{[^{}]*\}\}$/.test(value)) return template;

  const [keys, known] = [Object.keys(value ?? {}), Object.keys(publishSchema.shape)];
  if (!keys.includes('type') || !keys.includes('data') || keys.some((key) => !known.includes(key)))
    throw wrongTemplate(`expected an object with type and data, and no keys but ${known.join(', ')}.`);
  return template;
}

/** No error quotes the message. */
function parse(body: Buffer): { text: string; value: unknown } {
  if (body.length > LIMITS.bodyBytes) throw invalid('message', 'longer than 2 MiB. Send a link to what is large');
  try {
    const text = utf8.decode(body).trim();
    return { text, value: JSON.parse(text) };
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw invalid('message', 'not UTF-8; send JSON in that encoding');
    const position = /at position (\d+)/.exec(error.message)?.[1];
    const place = position === undefined ? '' : ` at character ${Number(position) + 1}`;
    throw invalid('message', `${body.length === 0 ? 'empty' : `not valid JSON${place}`}; send one JSON value`);
  }
}

function render(template: Template, body: Buffer): Buffer {
  try {
    return template.render({ ...NO_FACTS, data: Buffer.from(parse(body).text) }, 'json');
  } catch (error) {
    throw error instanceof RenderError ? invalid('template', error.message.replace(/\.$/, '')) : error;
  }
}

function derivedKey(source: string, { identity, body }: Message): string {
  // Equal bytes may well be two events, so they alone are no identity.
  if (identity === undefined) return randomUUID();
  return `message:${createHash('sha256')
    .update(JSON.stringify([source, identity]))
    .update(body)
    .digest('base64url')}`;
}

/** Throws an `ApiError` that names the field at fault. Payloads are cut out as text, since parsing rounds numbers. */
export function eventOfMessage(message: Message, { source, template, workspaceId }: Reading): NewEvent {
  const { text, value } = parse(template ? render(template, message.body) : message.body);
  if (!text.startsWith('{'))
    throw invalid('message', 'expected an object with type and data, or a --template that makes one');
  const fields = value as Record<string, unknown>;
  const raw = new Map<string, RawJson>();
  for (const { key, text: written } of membersOf(text)) {
    if (raw.has(key)) throw invalid(key.slice(0, 100), 'given twice; remove one');
    raw.set(key, new RawJson(written));
    if (template && IDS.includes(key) && typeof fields[key] === 'number') fields[key] = written;
  }
  const event = validate(publishSchema, fields, 'message');
  const workspace_id = event.workspace_id ?? workspaceId;
  if (!workspace_id) throw invalid('workspace_id', 'name the workspace here, or give the relay --workspace');
  const idempotency_key = event.idempotency_key ?? derivedKey(source, message);
  const entries = event.data_before && raw.get('data_before');
  const payloads = { data: raw.get('data') ?? null, data_before: entries ? rawEntries(entries) : undefined };
  return { ...event, workspace_id, idempotency_key, ...payloads };
}
