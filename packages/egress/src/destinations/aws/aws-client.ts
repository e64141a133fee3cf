import { refusal, type Failure, type Means, type ServiceAddress } from '../destination.ts';
import type { ServiceMessage } from '../service.ts';
import { roleMaySignFor } from './hosts.ts';
import { Roles } from './roles.ts';
import { sendSigned, type AwsAnswer, type AwsRequest, type Credentials } from './signed-request.ts';

export interface AwsService {
  title: string;
  /** What a sender needs. */
  right: string;
  /** What to change, for the errors whose reason matches. */
  advice: [RegExp, string][];
  tooLarge: RegExp;
}

const COMMON_ADVICE: [RegExp, string][] = [
  [/region|^PermanentRedirect|^TemporaryRedirect|^HTTP 30/i, 'Check region, and the region in the URL.'],
  [/^(InvalidClientTokenId|InvalidAccessKeyId|UnrecognizedClient)/, 'Check access_key_id.'],
  [/^(SignatureDoesNotMatch|InvalidSignature)/, 'Check secret_access_key.'],
  [/^KMS/i, "Allow these credentials kms:GenerateDataKey and kms:Decrypt on the destination's key."],
];

/** Calls one of AWS's services with an endpoint's credentials, and explains its refusals. */
export class AwsClient {
  readonly #roles: Roles;

  constructor(
    private readonly means: Means,
    private readonly service: AwsService,
  ) {
    this.#roles = new Roles(means);
  }

  async call(request: AwsRequest, message: ServiceMessage, address: ServiceAddress): Promise<AwsAnswer> {
    const credentials = await this.#credentialsOf(message, address);
    return sendSigned(this.means.sender, request, { credentials, region: address.settings.region as string }, message);
  }

  /** For an answer that is not the service's confirmation. */
  failureOf({ status, error }: Pick<AwsAnswer, 'status' | 'error'>): Failure {
    const { title, right, advice, tooLarge } = this.service;
    if (!error) return refusal(`The server answered ${status}, but not as ${title} does. Check the URL.`, { status });
    const start = `${title} refused the message. ${error.reason}`;
    if (status === 413 || tooLarge.test(error.reason))
      return refusal(`${start} It is too large, and is not tried again.`, { status, final: true });
    const denied: [RegExp, string] = [/^(AccessDenied|NotAuthorized)/, `Allow these credentials ${right}.`];
    const fix = [denied, ...advice, ...COMMON_ADVICE].find(([pattern]) => pattern.test(error.reason));
    return refusal(fix ? `${start} ${fix[1]}` : start, { status });
  }

  async #credentialsOf(message: ServiceMessage, { settings }: ServiceAddress): Promise<Credentials> {
    const { type, role_arn, access_key_id: accessKeyId, secret_access_key: secretAccessKey } = settings;
    if (accessKeyId && secretAccessKey) return { accessKeyId, secretAccessKey };
    if (!role_arn)
      throw refusal(
        "The AWS credentials were dropped when the URL's origin changed. Give a role or an access key again.",
      );
    // The operator's settings may have changed since the endpoint was saved.
    if (!roleMaySignFor(type, message.url, this.means.settings))
      throw refusal("A role signs only for AWS's own hosts. Correct the URL, or use an access key.");
    return this.#roles.credentialsFor(role_arn, message);
  }
}

/** A request of AWS's JSON protocols, which goes to the host's root. */
export function jsonRequest(service: string, version: string, target: string, url: URL, fields: object): AwsRequest {
  const headers = { 'Content-Type': `application/x-amz-json-${version}`, 'X-Amz-Target': target };
  return { service, url: new URL(url.origin), headers, body: Buffer.from(JSON.stringify(fields)) };
}
