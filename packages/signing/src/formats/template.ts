// A template is compiled from its JSON text, since parsing would round its numbers and reorder its keys. What comes out
// is a flat list of literal JSON and of slots between it. A slot is a whole value, or lies within a string, where its
// text is escaped. No slot is in a key. So whatever the payload, the body is valid JSON with the template's own keys.
//
// Rendering scans the payload once, and stops as soon as the body is too large. Its cost is therefore linear in the
// payload and the limit, however often a template repeats a placeholder.
import { PathFinder } from '../json-paths.ts';
import { Members, valueEnd } from '../json-scan.ts';
import { atOnce, type Sliced } from '../sliced.ts';
import { DefinitionError, RenderError } from './definition.ts';
import { NAMES_IN, parseText, PLACEHOLDER, textOfJson, Values } from './placeholders.ts';
import type { EventFacts, Placeholder } from './placeholders.ts';

export const MAX_BODY_BYTES = 2 * 1024 * 1024;
const MAX_TEMPLATE_BYTES = 16 * 1024;
/** With its indentation. A longer text is refused unread. */
const MAX_WRITTEN_LENGTH = 16 * MAX_TEMPLATE_BYTES;

const STRING_OR_SPACE = /("[^"\\]*(?:\\.[^"\\]*)*")|\s+/g;
const STRING = /("[^"\\]*(?:\\.[^"\\]*)*")/;
/** A string that starts as an object does, or as a list of objects. */
const QUOTED_JSON = /^"(?:[ []|\\[nrt])*\{(?: |\\[nrt])*\\"/;

interface Slot extends Placeholder {
  inString: boolean;
}

const escaped = (text: string): string => JSON.stringify(text).slice(1, -1);

function checkSize(size: number): void {
  if (size > MAX_BODY_BYTES) throw new RenderError('The body would be larger than 2 MiB.');
}

/** More than a template can have. So only a large payload is interrupted, and no small one waits with a large body. */
const FIELDS_PER_STEP = 4096;

function* toForm(json: string): Sliced<Buffer> {
  if (!json.startsWith('{')) throw new RenderError('The body is no JSON object, so it cannot be sent as a form.');
  const fields: string[] = [];
  for (const members = new Members(json, 0); members.next();) {
    const start = members.at;
    members.at = valueEnd(json, start);
    const field = new URLSearchParams([[members.key, textOfJson(json.slice(start, members.at))]]);
    if (fields.push(field.toString()) % FIELDS_PER_STEP === 0) yield;
  }
  const text = fields.join('&');
  checkSize(text.length);
  return Buffer.from(text);
}

const isWholeData = ({ name, inString }: Slot): boolean => name === 'data' && !inString;
const needsScan = (piece: string | Slot): boolean =>
  typeof piece !== 'string' && piece.path !== undefined && !isWholeData(piece);

export class Template {
  /** Its JSON, written out compactly. */
  readonly text: string;
  readonly #field: string;
  readonly #paths = new PathFinder();
  readonly #pieces: (string | Slot)[] = [];

  /** Expects valid JSON. `field` names it in a `DefinitionError`. */
  constructor(json: string, field: string) {
    this.#field = field;
    this.text = json.length > MAX_WRITTEN_LENGTH ? json : json.replace(STRING_OR_SPACE, '$1');
    if (Buffer.byteLength(this.text) > MAX_TEMPLATE_BYTES)
      throw new DefinitionError(field, 'a template may have 16 KiB; shorten it');
    if (QUOTED_JSON.test(this.text))
      throw new DefinitionError(
        field,
        'this is JSON inside a string, and would be sent as a string; write it as JSON, such as {"data": "{{data}}"}',
      );
    const tokens = this.text.split(STRING);
    for (const [index, token] of tokens.entries()) {
      if (index % 2 === 0) this.#addLiteral(token);
      else this.#addString(token, tokens[index + 1]?.startsWith(':') === true);
    }
  }

  /** Refuses a template that can never give what the content type needs. */
  checkFits(contentType: 'json' | 'form'): void {
    const [first] = this.#pieces;
    if (contentType === 'json' || (typeof first === 'string' ? first.startsWith('{') : first?.path !== undefined))
      return;
    throw new DefinitionError(this.#field, 'a form is made from an object; write one, or "{{data}}"');
  }

  /** Throws a `RenderError` for an event that does not fit. */
  render(event: EventFacts, contentType: 'json' | 'form'): Buffer {
    return atOnce(this.renderSliced(event, contentType));
  }

  *renderSliced(event: EventFacts, contentType: 'json' | 'form'): Sliced<Buffer> {
    const values = new Values(this.#paths, event);
    if (this.#pieces.some(needsScan)) yield* values.scan();
    const chunks: Uint8Array[] = [];
    let text = '';
    let size = 0;
    for (const piece of this.#pieces) {
      if (typeof piece === 'string') text += piece;
      else if (piece.inString) text += escaped(values.text(piece));
      else if (!isWholeData(piece)) text += values.json(piece);
      else {
        const before = Buffer.from(text);
        chunks.push(before, event.data);
        size += before.length + event.data.length;
        text = '';
      }
      checkSize(size + text.length);
    }
    const rest = Buffer.from(text);
    checkSize(size + rest.length);
    const body = Buffer.concat([...chunks, rest]);
    return contentType === 'form' ? yield* toForm(body.toString()) : body;
  }

  #addLiteral(json: string): void {
    const last = this.#pieces.at(-1);
    if (typeof last === 'string') this.#pieces[this.#pieces.length - 1] = last + json;
    else if (json !== '') this.#pieces.push(json);
  }

  #addString(json: string, isKey: boolean): void {
    const text = JSON.parse(json) as string;
    if (isKey && PLACEHOLDER.test(text))
      throw new DefinitionError(this.#field, `the key ${json.slice(0, 100)} holds a placeholder; only values may`);
    const parts = isKey ? [text] : parseText(text, this.#field, NAMES_IN.template, this.#paths);
    const [first] = parts;
    if (parts.every((part) => typeof part === 'string')) return this.#addLiteral(json);
    if (parts.length === 1) return void this.#pieces.push({ ...(first as Placeholder), inString: false });
    this.#addLiteral('"');
    for (const part of parts) {
      if (typeof part === 'string') this.#addLiteral(escaped(part));
      else this.#pieces.push({ ...part, inString: true });
    }
    this.#addLiteral('"');
  }
}
