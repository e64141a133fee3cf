import { randomUUID } from 'node:crypto';
import { within } from '@hookline/runtime';
import { LRUCache } from 'lru-cache';
import { Failure, refusal, type Means } from '../destination.ts';
import type { ServiceMessage } from '../service.ts';
import { stsOf } from './hosts.ts';
import { sendSigned, xmlValue, type AwsAnswer, type Credentials } from './signed-request.ts';

const SESSION_SECONDS = 900;
const USED_FOR_MS = 600_000;
/** STS has one quota for all of the operator's requests, so a burst to a wrong role must not ask it each time. */
const REFUSED_FOR_MS = 5000;

interface Session {
  credentials: Promise<Credentials>;
  until: number;
}

/** STS is away, or refuses the operator. The customer can do nothing about that, so it must not use up their retries. */
class OwnFault extends Error {}

/** Assumes customers' roles. The operator's own credentials sign nothing but these requests, which go to STS alone. */
export class Roles {
  readonly #sessions = new LRUCache<string, Session>({ max: 10_000 });
  #ownCredentials: Promise<() => Promise<Credentials>> | undefined;

  constructor(private readonly means: Means) {}

  async credentialsFor(roleArn: string, message: ServiceMessage): Promise<Credentials> {
    const name = `${message.awsExternalId} ${roleArn}`;
    const now = (): number => this.means.clock.now().getTime();
    let session = this.#sessions.get(name);
    // A test is how a customer checks a trust policy that they have just changed.
    if (!session || session.until <= now() || message.wantsExchange) {
      const started = { credentials: this.#assume(roleArn, message), until: now() + USED_FOR_MS };
      started.credentials.catch(() => (started.until = now() + REFUSED_FOR_MS));
      this.#sessions.set(name, (session = started));
    }
    try {
      const credentials = await within(message.deadline - performance.now(), session.credentials);
      if (credentials) return credentials;
      throw new OwnFault(`The role was not assumed within ${message.timeoutMs / 1000} s.`);
    } catch (error) {
      // Someone waits for a test's answer.
      throw error instanceof OwnFault && message.wantsExchange ? refusal(error.message) : error;
    }
  }

  async #assume(roleArn: string, message: ServiceMessage): Promise<Credentials> {
    const own = await this.#findOwnCredentials();
    const ask = (externalId?: string): Promise<AwsAnswer> => this.#ask(own, roleArn, externalId, message);
    const answer = await ask(message.awsExternalId);
    // STS's own words would name the operator's identity, and tell no more.
    if (answer.error?.code === 'AccessDenied') {
      throw refusal(
        `The role could not be assumed (AccessDenied). Check role_arn, and give the role the trust policy that the portal shows, with the external id ${message.awsExternalId}.`,
      );
    }
    if (answer.error?.code === 'ValidationError') throw refusal('STS does not take this role_arn. Check it.');
    const [accessKeyId, secretAccessKey, sessionToken] = ['AccessKeyId', 'SecretAccessKey', 'SessionToken'].map((tag) =>
      xmlValue(answer.text, tag),
    );
    if (answer.error || !accessKeyId || !secretAccessKey || !sessionToken) throw unexpected(answer);
    // A role that lets us in without this id may be the operator's own, or another customer's.
    for (const other of await Promise.all([ask(), ask(randomUUID())])) {
      if (other.error?.code === 'AccessDenied') continue;
      if (other.error) throw unexpected(other);
      throw refusal(
        `The role is not used, because it can be assumed without this workspace's external id. Make its trust policy require that sts:ExternalId equals ${message.awsExternalId}.`,
      );
    }
    return { accessKeyId, secretAccessKey, sessionToken };
  }

  /** It takes nothing of the endpoint's: neither its address nor the authorities that it trusts. */
  #ask(own: Credentials, roleArn: string, externalId: string | undefined, message: ServiceMessage): Promise<AwsAnswer> {
    const { sender, settings } = this.means;
    const form = new URLSearchParams({
      Action: 'AssumeRole',
      Version: '2011-06-15',
      RoleArn: roleArn,
      RoleSessionName: `${message.brand.slice(0, 50)}-Webhooks`,
      DurationSeconds: String(SESSION_SECONDS),
      ...(externalId && { ExternalId: externalId }),
    });
    return sendSigned(
      sender,
      { service: 'sts', url: stsOf(settings), headers: {}, body: Buffer.from(form.toString()) },
      { credentials: own, region: settings.AWS_REGION },
      { workspaceKey: message.workspaceKey, timeoutMs: message.timeoutMs },
    ).catch((error: unknown) => {
      throw error instanceof Failure
        ? new OwnFault('The role could not be assumed, since STS could not be reached.')
        : error;
    });
  }

  async #findOwnCredentials(): Promise<Credentials> {
    this.#ownCredentials ??= import('@aws-sdk/credential-provider-node').then((sdk) => sdk.defaultProvider());
    const provide = await this.#ownCredentials;
    return provide().catch(() => {
      throw new OwnFault(
        'The sender has no AWS credentials of its own, with which to assume a role. Tell its operator, or use an access key.',
      );
    });
  }
}

const unexpected = ({ status, error }: AwsAnswer): OwnFault =>
  new OwnFault(
    `The role could not be assumed, since STS answered ${error?.code ?? status}. The fault is not the role's.`,
  );
