import { AuthorizationResponseError, ResponseBodyError, WWWAuthenticateChallengeError } from 'openid-client';

/** Why nobody was signed in. The message is for the person who tried, and for whoever they will ask for help. */
export class Refusal extends Error {
  constructor(
    readonly status: 400 | 403 | 404 | 502 | 503,
    message: string,
  ) {
    super(message);
  }
}

const WRONG_CLAIMS: Record<string, string> = {
  iss: 'The ID token is from another issuer than HOOKLINE_OIDC_ISSUER.',
  aud: 'The ID token is for another audience than HOOKLINE_OIDC_CLIENT_ID.',
  nonce: 'The ID token has a wrong nonce, so it belongs to another sign-in.',
  exp: "The ID token has expired. If that happens again, compare the provider's clock with this server's.",
};

const WRONG_CLIENT = 'The provider refuses HOOKLINE_OIDC_CLIENT_ID or HOOKLINE_OIDC_CLIENT_SECRET.';

interface Cause {
  cause?: unknown;
  name?: string;
  message?: string;
  code?: string | number;
  claim?: string;
  attribute?: string;
  body?: { issuer?: string };
}

function causesOf(error: unknown): Cause[] {
  return error ? [error, ...causesOf((error as Cause).cause)] : [];
}

export function refusesClient(error: unknown): boolean {
  if (error instanceof WWWAuthenticateChallengeError) return error.cause.some(({ scheme }) => scheme === 'basic');
  return error instanceof ResponseBodyError && (error.status === 401 || error.error === 'invalid_client');
}

/** Puts an error of openid-client into plain words. Its own message is general, and the details lie in its causes. */
export function explain(error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  if (refusesClient(error)) return new Refusal(502, WRONG_CLIENT);
  if (error instanceof AuthorizationResponseError || error instanceof ResponseBodyError) {
    const said = [error.error, error.error_description].filter(Boolean).join(': ').slice(0, 500);
    return error.error === 'invalid_grant'
      ? new Refusal(400, `The provider refuses the code, which has been used already or has expired (${said}).`)
      : new Refusal(
          error instanceof ResponseBodyError && error.status >= 500 ? 502 : 403,
          `The provider has refused (${said}).`,
        );
  }
  const causes = causesOf(error);
  const claim = WRONG_CLAIMS[causes.find((cause) => cause.claim)?.claim ?? ''];
  if (claim) return new Refusal(400, claim);
  const issuer = causes.find(({ attribute }) => attribute === 'issuer')?.body?.issuer;
  if (issuer) return new Refusal(502, `The provider calls itself ${issuer}. Set HOOKLINE_OIDC_ISSUER to exactly that.`);
  if (causes.some(({ name }) => name === 'TimeoutError'))
    return new Refusal(502, 'The provider does not answer in time.');
  const answer = causes.find((cause) => cause instanceof Response);
  if (answer) return new Refusal(502, `The provider gave no usable answer at ${answer.url} (status ${answer.status}).`);
  const detail = causes.flatMap(({ message, code }) => message || code || []).at(-1);
  return causes.some(({ message }) => message === 'fetch failed')
    ? new Refusal(502, `The provider cannot be reached (${detail}).`)
    : new Refusal(400, `The provider's answer is not valid (${detail}).`);
}
