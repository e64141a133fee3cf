import { isIP } from 'node:net';
import { ApiError, invalid, LIMITS } from '@hookline/contract';
import { within } from '@hookline/runtime';
import { addressClassifier, type AddressClass } from './addresses.ts';
import { createResolver, type Resolve } from './resolver.ts';
import { hasKnownScheme, hostOf, isSecure, normalHost, schemeOf } from './schemes.ts';

const REGISTRATION_LOOKUP_MS = 2000;

export interface EndpointUrl {
  /** Without user and password. */
  url: URL;
  /** Base64 of `user:password`, if the URL had either. */
  basicAuth: string | null;
  /** It may be `user:pass#word@host`, whose `#`, `/` or `?` makes a host of the user and a port of the password's start. */
  mayHidePassword: boolean;
}

const ENCODE_PASSWORD = 'percent-encode the password: # as %23, / as %2F and ? as %3F';
/** A colon where the host stands, and an `@` after the host's end. */
const COLON_THEN_AT = /^(?:http|amqp|kafka)s?:[/\\]*[^/\\?#:]+:[^/\\?#]*[/\\?#].*@/is;

/** How people name a queue or a bucket elsewhere. */
const MISTAKES: [RegExp, string][] = [
  [/^s3:/i, "expected the bucket's https URL, such as https://my-bucket.s3.eu-west-1.amazonaws.com/events"],
  [/^arn:/i, "expected the service's https URL, and not an ARN"],
  [/^kafkas?:[^,]*,[^@]*$/i, "expected one broker's address; the cluster names the others"],
];

/** A `%` that starts no escape is itself, as in the password `50%off`. */
export function percentDecode(text: string): Buffer {
  return Buffer.from(
    text.replace(/%([0-9a-f]{2})/gi, (_escape, hex: string) => String.fromCharCode(parseInt(hex, 16))),
    'latin1',
  );
}

export function parseEndpointUrl(text: string, field = 'url'): EndpointUrl {
  const colonThenAt = COLON_THEN_AT.test(text);
  const url = URL.parse(text);
  const host = url && hasKnownScheme(url) && normalHost(url.hostname);
  if (!url || !host) {
    const mistake = MISTAKES.find(([pattern]) => pattern.test(text));
    if (mistake) throw invalid(field, mistake[1]);
    const advice = colonThenAt ? `; ${ENCODE_PASSWORD}` : '';
    throw invalid(field, `expected a whole URL, such as https://example.com/webhooks${advice}`);
  }
  url.hostname = host;
  if (url.port === '0') throw invalid(field, 'expected a port from 1 to 65535');
  const basicAuth =
    url.username || url.password ? percentDecode(`${url.username}:${url.password}`).toString('base64') : null;
  url.username = url.password = '';
  if (url.href.length > LIMITS.urlLength)
    throw invalid(field, `expected at most ${LIMITS.urlLength} characters once it is percent-encoded`);
  return { url, basicAuth, mayHidePassword: colonThenAt && !url.hostname.includes('.') };
}

/** The one place that decides which addresses a URL may reach, at registration and at every connection. */
export class AddressGuard {
  readonly #classify: (address: string) => AddressClass;
  readonly #resolve: Resolve;

  constructor(allowedCidrs: readonly string[], resolve: Resolve = createResolver()) {
    this.#classify = addressClassifier(allowedCidrs);
    this.#resolve = resolve;
  }

  /** Rejects if the name does not resolve. */
  async addressesOf(url: URL, workspaceKey: number): Promise<string[]> {
    const host = hostOf(url);
    return isIP(host) ? [host] : this.#resolve(host, workspaceKey);
  }

  /** Those of `addresses` that may be connected to. */
  permitted(url: URL, addresses: string[]): string[] {
    const passing: AddressClass[] = isSecure(url) ? ['public', 'allowed'] : ['allowed'];
    return addresses.filter((address) => passing.includes(this.#classify(address)));
  }

  /** Throws the API's refusal. An https name that does not resolve yet passes. */
  async checkRegistration({ url, mayHidePassword }: EndpointUrl, workspaceKey: number, field = 'url'): Promise<void> {
    const addresses =
      (await within(
        REGISTRATION_LOOKUP_MS,
        this.addressesOf(url, workspaceKey).catch(() => undefined),
      )) ?? [];
    if (addresses.length === 0 && mayHidePassword)
      throw invalid(field, `the host does not resolve, and seems to be a user's name; ${ENCODE_PASSWORD}`);
    if (addresses.length > 0 && addresses.every((address) => this.#classify(address) === 'forbidden')) {
      throw new ApiError(
        'HOST_NOT_ALLOWED',
        `${field}: ${url.hostname} is not a public address. Use a public one.`,
        field,
        'The operator can add its range to HOOKLINE_ALLOWED_CIDRS.',
      );
    }
    if (!isSecure(url) && this.permitted(url, addresses).length === 0) {
      const plain = schemeOf(url);
      const advice =
        addresses.length > 0
          ? `use ${plain}s`
          : `the name ${url.hostname} does not resolve; correct it, or use ${plain}s`;
      throw new ApiError(
        'HTTPS_REQUIRED',
        `${field}: ${advice}.`,
        field,
        `Plain ${plain} is only for addresses in HOOKLINE_ALLOWED_CIDRS.`,
      );
    }
  }
}
