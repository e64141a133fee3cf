// A sign-in that is under way lives in an encrypted cookie, so that any API process can finish it, and starting one
// stores nothing. Each has a cookie of its own, since several tabs may be signing in at once.
import type { Context } from '@hookline/core';
import { publicPath, publicUrl } from '@hookline/runtime';
import { parseCookie } from 'cookie';
import type { CookieOptions, Request, Response } from 'express';
import type { Checks } from './provider.ts';
import { Refusal } from './refusal.ts';

const PREFIX = 'hookline_sign_in_';
const LIFETIME_MS = 15 * 60_000;
/** With more, a request's headers could grow past what a proxy takes. */
const MAX_COOKIES = 4;

export interface SignIn extends Checks {
  returnTo: string;
  /** The token of the session that it replaces. Its cookie is not sent on the way back from another site. */
  replaces?: string;
}

const cookiesOf = (request: Request): Record<string, string | undefined> => parseCookie(request.headers.cookie ?? '');

function optionsOf({ settings }: Context): CookieOptions {
  const secure = publicUrl(settings).startsWith('https:');
  return { httpOnly: true, sameSite: 'lax', secure, path: `${publicPath(settings)}/admin/oidc` };
}

export function keepSignIn(context: Context, request: Request, response: Response, signIn: SignIn): void {
  // Browsers send the oldest first.
  const earlier = Object.keys(cookiesOf(request)).filter((name) => /^hookline_sign_in_[\w-]+$/.test(name));
  for (const name of earlier.slice(0, 1 - MAX_COOKIES)) response.clearCookie(name, optionsOf(context));
  const name = PREFIX + signIn.state;
  const text = JSON.stringify({ ...signIn, endsAt: context.clock.now().getTime() + LIFETIME_MS });
  response.cookie(name, context.keyring.encrypt(text, name), { ...optionsOf(context), maxAge: LIFETIME_MS });
}

function open({ keyring }: Context, name: string, stored: string = ''): (SignIn & { endsAt: number }) | undefined {
  try {
    return JSON.parse(keyring.decrypt(stored, name)) as SignIn & { endsAt: number };
  } catch {
    return undefined;
  }
}

/** The sign-in that the callback's `state` names. The browser is told to forget it. */
export function takeSignIn(context: Context, request: Request, response: Response): SignIn {
  const { state } = request.query;
  const name = PREFIX + (typeof state === 'string' ? state : '');
  const signIn = open(context, name, cookiesOf(request)[name]);
  if (!signIn)
    throw new Refusal(
      400,
      'The state in this address belongs to no sign-in that this browser has under way. It has been used already, has expired, or was started elsewhere.',
    );
  response.clearCookie(name, optionsOf(context));
  if (signIn.endsAt <= context.clock.now().getTime())
    throw new Refusal(400, 'This sign-in has expired, after 15 minutes.');
  return signIn;
}
