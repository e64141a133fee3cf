// The settings that are URLs. No message repeats a value, since most of them hold a password.
import { z } from 'zod';
import { splitRedisUrls } from './redis-urls.ts';

const ENCODE_PASSWORD = 'percent-encode the password: # as %23, / as %2F, ? as %3F and % as %25';

/** A `#`, `/` or `?` in a password ends the host, so that the user's name would be taken for the server's. */
const PASSWORD_ENDS_HOST = /^\w+:\/\/[^/?#@:[]*:[^/?#@]*(?:[/#][^?]*|[/#?][^=]*)@/;

function faultOfUrl(text: string, protocols: string[]): string | undefined {
  const starts = protocols.map((protocol) => `${protocol}://`);
  if (URL.canParse(text) && starts.includes(`${new URL(text).protocol}//`)) return undefined;
  // Some readers of `.env` files cut a value at `#`, and what is left of such a URL ends in the middle of the password.
  return starts.some((start) => text.startsWith(start))
    ? `expected one host and a port number after ${starts[0]}; if the URL has a password, ${ENCODE_PASSWORD}`
    : `expected a URL that starts with ${starts.join(' or ')}`;
}

const faultOfServerUrl = (text: string, protocols: string[]): string | undefined =>
  PASSWORD_ENDS_HOST.test(text) ? ENCODE_PASSWORD : faultOfUrl(text, protocols);

function faultOfRedisUrl(text: string): string | undefined {
  const fault = faultOfServerUrl(text, ['redis', 'rediss']);
  if (fault) return fault;
  try {
    // As ioredis does, which would throw at a lone `%`.
    const { username, password } = new URL(text);
    decodeURIComponent(`${username}:${password}`);
    return undefined;
  } catch {
    return ENCODE_PASSWORD;
  }
}

const textWithout = (faultOf: (text: string) => string | undefined): z.ZodString =>
  z.string().superRefine((text, context) => {
    const fault = faultOf(text);
    if (fault) context.addIssue(fault);
  });

export const urlWith = (...protocols: string[]): z.ZodString => textWithout((text) => faultOfUrl(text, protocols));

/** A URL that may have a password. */
export const serverUrl = (...protocols: string[]): z.ZodString =>
  textWithout((text) => faultOfServerUrl(text, protocols));

/** A URL for a Unix socket has no host, which `URL` accepts only when there is no user either. */
export const postgresUrl = z
  .string()
  .transform((text) => text.replace(/^([a-z]+:\/\/[^/?#]*@)(?=[/?])/, '$1localhost'))
  .pipe(serverUrl('postgres', 'postgresql'));

export const redisUrl = textWithout((text) => splitRedisUrls(text).map(faultOfRedisUrl).find(Boolean));
