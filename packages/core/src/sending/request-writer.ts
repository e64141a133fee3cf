import type { EndpointSettings, Keyring } from '@hookline/db';
import type { Address, TlsIdentity } from '@hookline/egress';
import { secretsOfRequest, tracesOf, type Sliced } from '@hookline/runtime';
import {
  BUILT_IN_FORMATS,
  headerName,
  MEDIA_TYPES,
  signAttempt,
  signerOf,
  Template,
  type CompiledFormat,
  type EventFacts,
  type Signer,
} from '@hookline/signing/formats';
import { addressOf, identityOf } from './endpoint-credentials.ts';

export interface WrittenRequest {
  body: Buffer;
  headers: Record<string, string>;
  signatures: string[];
}

/** Writes and signs the requests to one endpoint. It decrypts the endpoint's settings, and compiles them, once. */
export class RequestWriter {
  readonly url: URL;
  readonly identity: TlsIdentity | undefined;
  readonly address: Address;
  /** Whether the work for a request is one copy and one HMAC of its payload. Any other may cost many times that. */
  readonly isCheap: boolean;
  /** A receiver made for another sender may look a header up by its exact name. The built-in formats use lower case. */
  readonly keepsCase: boolean;
  /** What would give away the endpoint's secrets, its own headers or its URL's query, in an answer that repeats them. */
  readonly traces: string[];
  readonly fixedHeaders: Record<string, string>;
  readonly #signers: Signer[];
  #template: Template | undefined;

  constructor(
    keyring: Keyring,
    private readonly endpoint: EndpointSettings,
    readonly format: CompiledFormat,
    now: Date,
  ) {
    const decrypt = (stored: string | null): string | undefined =>
      stored === null ? undefined : keyring.decrypt(stored, endpoint.id);
    const basicAuth = decrypt(endpoint.basicAuth);
    const own = JSON.parse(decrypt(endpoint.headers) ?? '{}') as Record<string, string>;
    const headers = {
      ...own,
      // A broker gets the URL's password when we log in, and its consumers must not.
      ...(basicAuth && endpoint.destination === null && { Authorization: `Basic ${basicAuth}` }),
      'Content-Type': MEDIA_TYPES[format.definition.content_type],
      'User-Agent': `${endpoint.brand}-Webhooks/1.0`,
    };
    const ofFormat = new Set(format.headers.map((header) => headerName(header, endpoint.brand).toLowerCase()));
    const secrets = [endpoint.secret, this.#overlapsAt(now) ? endpoint.previousSecret : null].flatMap(
      (stored) => decrypt(stored) ?? [],
    );
    const privateValues = [...Object.values(own), ...(basicAuth ? [`Basic ${basicAuth}`] : [])];
    this.url = new URL(keyring.decryptUrl(endpoint.url, endpoint.id));
    this.identity = identityOf(keyring, endpoint);
    this.address = addressOf(keyring, endpoint);
    this.isCheap = endpoint.template === null && endpoint.publicKey === null && BUILT_IN_FORMATS.has(endpoint.format);
    this.keepsCase = !BUILT_IN_FORMATS.has(endpoint.format);
    this.traces = tracesOf(...secrets, ...secretsOfRequest(this.url.href, privateValues));
    this.fixedHeaders = Object.fromEntries(
      Object.entries(headers).filter(([name]) => !ofFormat.has(name.toLowerCase())),
    );
    this.#signers = secrets.map((secret) => signerOf(format, secret));
  }

  /** Throws a `RenderError` for an event that does not fit the format or the template, as `sign` does. */
  render(event: EventFacts): Sliced<Buffer> {
    const { format, endpoint } = this;
    this.#template ??= endpoint.template === null ? format.body : new Template(endpoint.template, 'template');
    return this.#template.renderSliced(event, format.definition.content_type);
  }

  sign(
    event: EventFacts,
    body: Buffer,
    attempt: { deliveryId: string; number: number; startedAt: Date },
  ): WrittenRequest {
    const { format, endpoint } = this;
    const { deliveryId, number, startedAt } = attempt;
    const facts = { deliveryId, number, startedAt, endpointId: endpoint.id, brand: endpoint.brand, url: this.url.href };
    const signers = this.#overlapsAt(startedAt) ? this.#signers : this.#signers.slice(0, 1);
    const { headers, signatures } = signAttempt(format, { event, attempt: facts, body }, signers);
    return { body, headers: Object.assign(headers, this.fixedHeaders), signatures };
  }

  #overlapsAt(time: Date): boolean {
    return time < (this.endpoint.previousSecretExpiresAt ?? 0);
  }
}
