import { OAuth2Sender } from '../oauth2-sender.ts';
import type { SendResult } from '../sender.ts';
import type { Route } from '../token-request.ts';
import type { Address, Destination, Means, Message, Outcome } from './destination.ts';

/** What a status means beyond success or failure. */
export function outcomeOfAnswer(result: SendResult): Outcome {
  const { status, error, retryAfter } = result;
  if (error === null) return result;
  return { ...result, gone: status === 410, retryAfter: status === 429 || status === 503 ? retryAfter : undefined };
}

/** A webhook: one POST, with a bearer token if the endpoint has OAuth2. */
export class HttpDestination implements Destination {
  readonly #means: Means;
  readonly #oauth2: OAuth2Sender;

  constructor(means: Means) {
    this.#means = means;
    this.#oauth2 = new OAuth2Sender(means.sender, means.clock);
  }

  send(message: Message, { grant }: Address): Promise<Outcome> {
    return (grant ? this.#oauth2.send(message, grant) : this.#means.sender.send(message)).then(outcomeOfAnswer);
  }

  async fetchToken(route: Route, { grant }: Address): Promise<void> {
    if (grant) await this.#oauth2.tokenFor(route, grant);
  }
}
