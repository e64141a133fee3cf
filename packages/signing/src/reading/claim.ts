import { headerName, type CompiledFormat, type FormatHeader } from '../formats/format.ts';
import { namesOf } from '../formats/placeholders.ts';
import { headerText } from '../formats/sign.ts';
import { SignatureError } from '../signature-error.ts';
import { readBodyValue } from './body-values.ts';
import { readHeader } from './header-values.ts';

export interface Received {
  body: string;
  header(name: string): string | undefined;
  brand: string;
  url: string | undefined;
}

interface TimeForm {
  /** Of the event, or of the attempt. */
  of: 'event' | 'attempt';
  isExact: boolean;
  expected: string;
  read(text: string): number;
  write(ms: number): string;
}

const whole = (text: string, digits: number): number =>
  /^\d+$/.test(text) && text.length <= digits ? Number(text) : NaN;
const SECONDS = {
  isExact: false,
  expected: 'timestamp in Unix seconds',
  read: (text: string) => whole(text, 12) * 1000,
  write: (ms: number) => String(Math.floor(ms / 1000)),
};
const MILLISECONDS = {
  isExact: true,
  expected: 'timestamp in Unix milliseconds',
  read: (text: string) => whole(text, 15),
  write: String,
};
const ISO = { isExact: true, expected: 'time', read: Date.parse, write: (ms: number) => new Date(ms).toISOString() };

/** A time may be sent in one form and signed in another. */
const TIMES = new Map<string, TimeForm>([
  ['timestamp', { of: 'attempt', ...SECONDS }],
  ['timestamp_ms', { of: 'attempt', ...MILLISECONDS }],
  ['timestamp_iso', { of: 'attempt', ...ISO }],
  ['created', { of: 'event', ...SECONDS }],
  ['created_at', { of: 'event', ...ISO }],
]);

/** A proxy may drop the header of such a value. */
const mayBeEmpty = (name: string): boolean => /^(resource_id$|sequence$|data\b)/.test(name);

/** What a request says of itself, by its format. None of it can be trusted until the signature has matched. */
export class Claim {
  constructor(
    private readonly format: CompiledFormat,
    private readonly request: Received,
  ) {}

  checkHasSignatureHeader(): void {
    this.#required(this.format.signatureHeader);
  }

  signatures(): string[] {
    const { headers, signatureHeader, definition } = this.format;
    const found = headers.flatMap((header) => [
      ...this.#valuesIn(header, 'signature'),
      ...this.#valuesIn(header, 'previous_signature'),
    ]);
    if (found.length > 0) return found;
    const name = headerName(signatureHeader, this.request.brand);
    throw new SignatureError('malformed_header', `${name} holds no signature in the ${definition.name} format.`);
  }

  /**
   * Takes the value from signed bytes if it is there, and only otherwise from a header that is not signed. The body is
   * signed, so nobody on the way can take a value out of it.
   */
  find(name: string): string | undefined {
    if (namesOf(this.format.signed).includes(name)) return this.require(name);
    const header = this.#headerOf(name);
    return this.#inBody(name) || (header && this.#valuesIn(header, name)[0]);
  }

  /** A value that is signed. */
  require(name: string): string {
    const { brand, url } = this.request;
    const value = name === 'brand' ? brand : name === 'url' ? url : (this.#sent(name) ?? this.#fromOtherForm(name));
    if (value !== undefined) return value;
    const advice = name === 'url' ? "Pass the endpoint's URL." : 'The format must send it in a header.';
    throw new SignatureError('missing_value', `{{${name}}} is signed, and is not in the request. ${advice}`);
  }

  /** Nothing if the format signs no time of the attempt. */
  signedAt(): Date | undefined {
    const name = namesOf(this.format.signed).find((each) => TIMES.get(each)?.of === 'attempt');
    return name === undefined ? undefined : new Date((TIMES.get(name) as TimeForm).read(this.require(name)));
  }

  /** In the form in which it is signed. */
  #inBody(name: string): string | undefined {
    const text = readBodyValue(this.format, this.request.body, name);
    return text && headerText(text);
  }

  #sent(name: string): string | undefined {
    const header = this.#headerOf(name);
    if (!header) return this.#inBody(name);
    if (!mayBeEmpty(name)) this.#required(header);
    // Joined, so that a value which is given twice is wrong.
    const value = this.#valuesIn(header, name).join();
    const time = TIMES.get(name);
    if (!time || !Number.isNaN(time.read(value))) return value;
    const where = headerName(header, this.request.brand);
    throw new SignatureError('malformed_header', `${where} holds no ${time.expected}.`);
  }

  #fromOtherForm(name: string): string | undefined {
    const wanted = TIMES.get(name);
    for (const [other, form] of TIMES) {
      const ms = wanted?.of === form.of && form.isExact ? form.read(this.#sent(other) ?? '') : NaN;
      if (!Number.isNaN(ms)) return wanted?.write(ms);
    }
    return undefined;
  }

  /** One that holds nothing else, if there is one, since that cannot be misread. */
  #headerOf(name: string): FormatHeader | undefined {
    const holders = this.format.headers.filter((each) => !each.onlyInOverlap && namesOf(each.value).includes(name));
    return holders.find(({ value }) => value.length === 1) ?? holders[0];
  }

  #valuesIn(header: FormatHeader, name: string): string[] {
    if (!namesOf(header.value).includes(name)) return [];
    const text = this.request.header(headerName(header, this.request.brand));
    return text === undefined ? [] : (readHeader(this.format, header, text.trim()).get(name) ?? []);
  }

  #required(header: FormatHeader): void {
    const name = headerName(header, this.request.brand);
    if (!this.request.header(name)) throw new SignatureError('missing_header', `The header ${name} is missing.`);
  }
}
