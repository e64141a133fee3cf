import { asOneStep, inSlices, maskEchoes, tracesOf, within, type Clock } from '@hookline/runtime';
import { LRUCache } from 'lru-cache';
import type { Post, Sender, SendResult } from './sender.ts';
import { requestToken, type OAuth2Client, type Route, type TokenAnswer } from './token-request.ts';

export interface Grant {
  endpointId: string;
  /** Differs for each endpoint, and changes with whatever its token depends on. */
  name: string;
  client: OAuth2Client;
}

interface KeptToken {
  grantName: string;
  token: string;
  renewAt: number;
}

const MAX_KEPT_BYTES = 32 * 1024 * 1024;
const ENTRY_BYTES = 512;
const RENEW_EARLY_SECONDS = 30;
/** Gateways answer a revoked token with either. */
const REFUSALS = new Set<number | null>([401, 403]);

/** Sends with a bearer token, which it gets when needed and keeps in memory, one for each endpoint. */
export class OAuth2Sender {
  readonly #kept = new LRUCache<string, KeptToken>({
    maxSize: MAX_KEPT_BYTES,
    sizeCalculation: ({ token }) => ENTRY_BYTES + token.length,
  });
  readonly #asking = new Map<string, Promise<TokenAnswer>>();

  constructor(
    private readonly sender: Sender,
    private readonly clock: Clock,
  ) {}

  /** All of its requests, four at most, share the post's one timeout. */
  async send(post: Post, grant: Grant): Promise<SendResult> {
    const deadline = performance.now() + post.timeoutMs;
    // This request ends with the post's timeout by itself, and only it can tell whether our own proxy was at fault.
    const first = await this.#sendWith(await this.tokenFor(post, grant), post, grant, deadline);
    if (first.status !== 401 || performance.now() >= deadline) return first;
    const renewed = await within(deadline - performance.now(), this.tokenFor(post, grant));
    const late = { failure: `No answer came within ${post.timeoutMs / 1000} s.` };
    return this.#sendWith(renewed ?? late, post, grant, deadline);
  }

  async tokenFor(post: Route, grant: Grant): Promise<KeptToken | TokenAnswer> {
    return this.#keptFor(grant) ?? this.#ask(post, grant);
  }

  async #sendWith(answer: KeptToken | TokenAnswer, post: Post, grant: Grant, deadline: number): Promise<SendResult> {
    if ('failure' in answer) {
      const message = `No token came from ${new URL(grant.client.token_url).host}. ${answer.failure}`;
      // The token server's status is not the endpoint's: its 410 disables nothing.
      return { status: null, body: null, retryAfter: undefined, error: { code: 'oauth2', message } };
    }
    const { token } = answer;
    const headers = { ...post.headers, Authorization: `Bearer ${token}` };
    // All that waited for one token would otherwise connect at once.
    const turn = 'renewAt' in answer ? undefined : await this.sender.awaitTurn(post, 0);
    const result = await this.sender.send({ ...post, headers, deadline }).finally(turn?.end);
    // Of many deliveries that are refused one token, only the first drops it. The others find its successor.
    if (REFUSALS.has(result.status) && this.#kept.peek(grant.endpointId)?.token === token)
      this.#kept.delete(grant.endpointId);
    const masking = asOneStep(() => maskEchoes(result.body, tracesOf(token)));
    return { ...result, body: await inSlices(post.workspaceKey, masking) };
  }

  #keptFor({ endpointId, name }: Grant): KeptToken | undefined {
    const kept = this.#kept.get(endpointId);
    return kept?.grantName === name && this.clock.now().getTime() < kept.renewAt ? kept : undefined;
  }

  /** The request has a whole timeout of its own, since those who join it may have more time left than its starter. */
  #ask(post: Route, grant: Grant): Promise<TokenAnswer> {
    const asking =
      this.#asking.get(grant.name) ?? this.#renew(post, grant).finally(() => this.#asking.delete(grant.name));
    this.#asking.set(grant.name, asking);
    return asking;
  }

  async #renew(post: Route, { endpointId, name, client }: Grant): Promise<TokenAnswer> {
    const askedAt = this.clock.now().getTime();
    const answer = await requestToken(this.sender, client, post);
    if ('token' in answer) {
      const seconds = Math.max(answer.lifetimeSeconds - RENEW_EARLY_SECONDS, answer.lifetimeSeconds / 2);
      this.#kept.set(endpointId, { grantName: name, token: answer.token, renewAt: askedAt + seconds * 1000 });
    }
    return answer;
  }
}
