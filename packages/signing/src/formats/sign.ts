import { RenderError } from './definition.ts';
import { headerName, type CompiledFormat } from './format.ts';
import type { Message, Signer } from './keys.ts';
import { Values, type AttemptFacts, type EventFacts, type Placeholder } from './placeholders.ts';

/** Gives a placeholder's value in the form in which it is sent and signed. */
export type ValueOf = (placeholder: Placeholder) => string;

export interface Signed {
  headers: Record<string, string>;
  /** As the headers hold them, the newest first. */
  signatures: string[];
}

const MAX_HEADER_BYTES = 8 * 1024;
/** HTTP would drop a space at either end, and the receiver would then check another text than was signed. */
const NOT_FOR_HEADERS = /[^\x20-\x24\x26-\x7e]+|^ | $/g;

/** Percent-encodes `%` and all but printable ASCII, so that no value can end its header. */
export function headerText(text: string): string {
  // The round trip through UTF-8 replaces half a surrogate pair, which cannot be encoded.
  return text.replace(NOT_FOR_HEADERS, (run) => encodeURIComponent(Buffer.from(run).toString()));
}

export function messageOf(format: CompiledFormat, body: Uint8Array | string, valueOf: ValueOf): Message {
  const message: Message = [];
  let text = '';
  for (const part of format.signed) {
    if (typeof part === 'string') text += part;
    else if (part.name !== 'body') text += valueOf(part);
    else {
      message.push(text, body);
      text = '';
    }
  }
  return text === '' ? message : [...message, text];
}

/** `signers` are of the current secret and, during a rotation's overlap, of the one before it. */
export function writeHeaders(
  format: CompiledFormat,
  { body, brand, signers }: { body: Uint8Array | string; brand: string; signers: readonly Signer[] },
  valueOf: ValueOf,
): Signed {
  const message = messageOf(format, body, valueOf);
  const signatures = signers.map((signer) => signer(message));
  const [newest = '', previous] = signatures;
  const separator = format.definition.signature_separator;
  const headers: Record<string, string> = {};
  for (const header of format.headers) {
    if (header.onlyInOverlap && previous === undefined) continue;
    const name = headerName(header, brand);
    let text = '';
    for (const part of header.value) {
      if (typeof part === 'string') text += part;
      else if (part.name === 'signature') text += separator === null ? newest : signatures.join(separator);
      else text += part.name === 'previous_signature' ? previous : valueOf(part);
      if (text.length > MAX_HEADER_BYTES) throw new RenderError(`The header ${name} would be larger than 8 KiB.`);
    }
    headers[name] = text;
  }
  return { headers, signatures };
}

/** The format's headers for one attempt. Throws a `RenderError` for an event that does not fit. */
export function signAttempt(
  format: CompiledFormat,
  { event, attempt, body }: { event: EventFacts; attempt: AttemptFacts; body: Uint8Array },
  signers: readonly Signer[],
): Signed {
  const values = new Values(format.paths, event, attempt);
  return writeHeaders(format, { body, brand: attempt.brand, signers }, (placeholder) =>
    placeholder.name === 'url' ? attempt.url : headerText(values.text(placeholder)),
  );
}
