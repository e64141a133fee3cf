import { brotliDecompressSync, unzipSync } from 'node:zlib';
import type { OAuth2Settings } from '@hookline/contract';
import type { Post, Sender, SendResult } from './sender.ts';

export interface OAuth2Client extends OAuth2Settings {
  client_secret: string;
}

export type TokenAnswer = { token: string; lifetimeSeconds: number } | { failure: string };

const MAX_ANSWER_BYTES = 64 * 1024;
const TOKEN = /^[\x21-\x7e]{1,16384}$/;
/** For a server that names none. A token that ends sooner is replaced once it is refused. */
const DEFAULT_LIFETIME_SECONDS = 3600;

/** By the error codes of RFC 6749 and RFC 8707. No text of the answer is passed on: it may repeat the secret. */
const ADVICE = new Map<unknown, string>([
  ['invalid_client', ' Check the client ID, the client secret, and the way in which they are sent.'],
  ['invalid_scope', ' Check scope.'],
  ['invalid_target', ' Check resource.'],
  ['unauthorized_client', ' Allow this client the client-credentials grant.'],
  ['unsupported_grant_type', ' Turn on the client-credentials grant there.'],
]);

/** What a token's request takes from the delivery's. */
export type Route = Pick<Post, 'workspaceKey' | 'identity' | 'headers' | 'timeoutMs'>;

function writeRequest(client: OAuth2Client): Pick<Post, 'url' | 'headers' | 'body'> {
  const { client_id, client_secret, scope, audience, resource } = client;
  const inBody = client.client_auth === 'body';
  const form = new URLSearchParams({
    grant_type: 'client_credentials',
    ...(scope && { scope }),
    ...(audience && { audience }),
    ...(resource && { resource }),
    ...(inBody && { client_id, client_secret }),
  });
  // RFC 6749, section 2.3.1: each is encoded before the two are joined. Many servers do not decode them.
  const encode = client.client_auth === 'basic_raw' ? String : encodeURIComponent;
  const basic = Buffer.from(`${encode(client_id)}:${encode(client_secret)}`).toString('base64');
  const headers = {
    Accept: 'application/json',
    'Content-Type': 'application/x-www-form-urlencoded',
    ...(!inBody && { Authorization: `Basic ${basic}` }),
  };
  return { url: new URL(client.token_url), headers, body: Buffer.from(form.toString()) };
}

/** Some servers compress though nobody asked. The limit holds for what comes out, too. */
function decompressed(body: Buffer, encoding: string = ''): Buffer {
  const limit = { maxOutputLength: MAX_ANSWER_BYTES };
  if (/gzip|deflate/i.test(encoding)) return unzipSync(body, limit);
  return /^br$/i.test(encoding) ? brotliDecompressSync(body, limit) : body;
}

/** JSON or a form, told apart by the text, since servers label either one wrongly. */
function readFields({ body, exchange }: SendResult): Record<string, unknown> {
  if (!body) return {};
  try {
    // The decoder drops a byte order mark.
    const text = new TextDecoder().decode(decompressed(body, exchange?.response?.['content-encoding'])).trim();
    if (text.startsWith('{')) return JSON.parse(text) as Record<string, unknown>;
    // A form that was cut would still parse, and give part of a token.
    if (exchange?.truncated || !/^\w+=/.test(text)) return {};
    // A token has no spaces, so a `+` in it is one that the server did not encode.
    return Object.fromEntries(new URLSearchParams(text.replaceAll('+', '%2B')));
  } catch {
    return {};
  }
}

function explain(status: number, errorCode: unknown, { body, error, exchange }: SendResult): string {
  if (status >= 300 && status < 400) return `It answered ${status}. Redirects are not followed.`;
  // Some servers refuse with a 200, and some with a 401 that has no code.
  const advice = ADVICE.get(errorCode) ?? (status === 401 ? ADVICE.get('invalid_client') : undefined);
  if (error || advice) return `It answered ${status}.${advice ?? ''}`;
  if (exchange?.truncated && (body?.length ?? 0) < MAX_ANSWER_BYTES)
    return 'Its answer broke off, or did not end in time.';
  return 'Its answer was not JSON or a form of up to 64 KiB with a usable access_token. Check the token URL.';
}

/** The client-credentials grant. It goes the way that `delivery` goes: same guard, proxy and TLS identity. */
export async function requestToken(sender: Sender, client: OAuth2Client, delivery: Route): Promise<TokenAnswer> {
  const { workspaceKey, identity, timeoutMs } = delivery;
  const { url, headers, body } = writeRequest(client);
  const userAgent = Object.entries(delivery.headers).filter(([name]) => name.toLowerCase() === 'user-agent');
  const answer = await sender.send({
    workspaceKey,
    identity,
    timeoutMs,
    url,
    headers: { ...headers, ...Object.fromEntries(userAgent) },
    body,
    neededBytes: MAX_ANSWER_BYTES,
    wantsExchange: true,
  });
  if (answer.status === null) return { failure: answer.error?.message ?? '' };
  const { access_token: token, expires_in: expiresIn, error } = readFields(answer);
  if (answer.error || typeof token !== 'string' || !TOKEN.test(token))
    return { failure: explain(answer.status, error, answer) };
  // Some servers send the number as text.
  const seconds = Number.parseFloat(String(expiresIn));
  return { token, lifetimeSeconds: Number.isFinite(seconds) ? seconds : DEFAULT_LIFETIME_SECONDS };
}
