import { BUILT_IN_FORMATS, DEFAULT_BRAND, formatOf, type Format } from './formats/built-in.ts';
import type { FormatDefinition } from './formats/definition.ts';
import { hasKeyPair, checkerOf } from './formats/keys.ts';
import { headerName, type CompiledFormat } from './formats/format.ts';
import { messageOf } from './formats/sign.ts';
import { Claim, type Received } from './reading/claim.ts';
import { SignatureError } from './signature-error.ts';

const TOLERANCE_SECONDS = 300;

/** Node's `request.headers`, any plain object, or a Fetch `Headers`. */
export type HeaderSource = Record<string, string | string[] | undefined> | { get(name: string): string | null };

export interface VerifyOptions<Given extends Format | FormatDefinition = Format> {
  /** The endpoint's secret or, for Ed25519, its public key. Several while you rotate. */
  secret: string | readonly string[];
  /** A built-in format's name, or any format's definition. A built-in one is found from the headers. */
  format?: Given;
  /** The brand in the header names. `Hookline` unless given. */
  brand?: string;
  /** The endpoint's URL, for a format that signs it. */
  url?: string;
  /** 300 unless given. */
  toleranceSeconds?: number;
  now?: Date;
}

export interface Verified<Given extends Format | FormatDefinition = Format> {
  format: Given extends Format ? Format : string;
  /** When this attempt was signed, if the format signs that. Every built-in one does. */
  timestamp: Given extends Format ? Date : Date | undefined;
  /** Each is missing in a format that does not send it. It comes from signed bytes, if the delivery has it there. */
  eventId: string | undefined;
  eventType: string | undefined;
  deliveryId: string | undefined;
  /** The text that was verified. */
  body: string;
}

function headerReader(source: HeaderSource): Received['header'] {
  return (name) => {
    if (typeof source.get === 'function') return source.get(name) ?? undefined;
    const found = Object.entries(source).find(([key]) => key.toLowerCase() === name.toLowerCase());
    return (found?.[1] as string | string[] | undefined)?.toString();
  };
}

/** Two formats may share a header, and the kind of key then tells them apart. */
function findFormat(request: Received, secrets: string[]): CompiledFormat {
  const nameOf = (format: CompiledFormat): string => headerName(format.signatureHeader, request.brand);
  const all = [...BUILT_IN_FORMATS.values()];
  const sent = all.filter((format) => request.header(nameOf(format)));
  const found = sent.find((format) => secrets.some((secret) => checkerOf(format, secret))) ?? sent[0];
  if (found) return found;
  const looked = [...new Set(all.map(nameOf))].join(', ');
  throw new SignatureError('missing_header', `There is no signature header (${looked}). Check the brand.`);
}

function checkAge(signedAt: Date, { now = new Date(), toleranceSeconds }: Omit<VerifyOptions, 'format'>): void {
  const age = Math.floor(now.getTime() / 1000) - Math.floor(signedAt.getTime() / 1000);
  const tolerance = toleranceSeconds ?? TOLERANCE_SECONDS;
  if (Math.abs(age) <= tolerance) return;
  const when = age > 0 ? `${age} s old` : `${-age} s in the future`;
  throw new SignatureError(
    'timestamp_out_of_range',
    `The signature matches, but is ${when}; ${tolerance} s are allowed. Check your clock.`,
  );
}

/** Checks a delivery, and throws a `SignatureError` that says why if it fails. `body` is the raw body, as it arrived. */
export function verify<Given extends Format | FormatDefinition = Format>(
  body: Uint8Array | string,
  headers: HeaderSource,
  options: VerifyOptions<Given>,
): Verified<Given> {
  // An unset variable must not become an empty key, which anyone could sign with.
  const secrets = [options.secret].flat().filter((secret) => secret && !/^\s*(whsec_)?\s*$/.test(secret));
  if (secrets.length === 0)
    throw new SignatureError('missing_secret', "No secret was given. Pass the endpoint's secret.");
  if (typeof body !== 'string' && !ArrayBuffer.isView(body)) {
    throw new SignatureError('body_not_raw', 'The body has been parsed already. Pass the raw bytes, as they arrived.');
  }

  const text = typeof body === 'string' ? body : new TextDecoder().decode(body);
  const request = {
    body: text,
    header: headerReader(headers),
    brand: options.brand ?? DEFAULT_BRAND,
    url: options.url,
  };
  const format = options.format ? formatOf(options.format) : findFormat(request, secrets);
  const claim = new Claim(format, request);
  claim.checkHasSignatureHeader();
  const message = messageOf(format, body, ({ name }) => claim.require(name));
  const signatures = claim.signatures();
  if (!secrets.some((secret) => checkerOf(format, secret)?.(message, signatures))) {
    const key = hasKeyPair(format) ? "public key (whpk_…) is this endpoint's" : "secret is this endpoint's";
    throw new SignatureError(
      'signature_mismatch',
      `No signature matches. Check that the ${key}, and that the body is the raw one, not parsed and printed again.`,
    );
  }

  const timestamp = claim.signedAt();
  if (timestamp) checkAge(timestamp, options);
  return {
    format: format.definition.name,
    timestamp,
    eventId: claim.find('id') || undefined,
    eventType: claim.find('type') || undefined,
    deliveryId: claim.find('delivery_id') || undefined,
    body: text,
  } as Verified<Given>;
}
