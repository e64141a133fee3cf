// Makes the parts of a delivery in any format, which is how a receiver can be tested with no server.
import { BUILT_IN_FORMATS, formatOf, type Format } from './formats/built-in.ts';
import type { FormatDefinition } from './formats/definition.ts';
import { headerName } from './formats/format.ts';
import { newSecret, signerOf } from './formats/keys.ts';
import type { EventFacts } from './formats/placeholders.ts';
import { headerText, writeHeaders } from './formats/sign.ts';

export type EnvelopeFields = EventFacts;

export interface SigningInput {
  format: Format | FormatDefinition;
  brand: string;
  eventId: string;
  eventType: string;
  deliveryId: string;
  /** Unix seconds. */
  timestamp: number | string;
  body: Uint8Array | string;
  /** The current secret and, during a rotation's overlap, the one before it. */
  secrets: readonly string[];
  /** Any other placeholders that the format's headers or signature have, by name. */
  values?: Record<string, string | number>;
}

/** The body of a delivery. */
export function envelope(format: Format | FormatDefinition, event: EnvelopeFields): Buffer {
  const { body, definition } = formatOf(format);
  return body.render(event, definition.content_type);
}

export function signedHeaders(input: SigningInput): Record<string, string> {
  const { body, brand, timestamp } = input;
  const format = formatOf(input.format);
  const values: Record<string, string | number> = {
    id: input.eventId,
    type: input.eventType,
    delivery_id: input.deliveryId,
    timestamp,
    brand,
    ...input.values,
  };
  const signers = input.secrets.map((secret) => signerOf(format, secret));
  return writeHeaders(format, { body, brand, signers }, ({ name }) => {
    const text = String(values[name] ?? '');
    return name === 'url' ? text : headerText(text);
  }).headers;
}

export function generateSecret(format: Format | FormatDefinition, prefix?: string): string {
  return newSecret(formatOf(format), prefix);
}

/** Whether any of the built-in formats uses this header name. */
export function isFormatHeader(name: string, brand: string): boolean {
  const headers = [...BUILT_IN_FORMATS.values()].flatMap((format) => format.headers);
  return headers.some((header) => headerName(header, brand).toLowerCase() === name.toLowerCase());
}
