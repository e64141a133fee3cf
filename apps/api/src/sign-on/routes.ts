import { text, type Rights } from '@hookline/contract';
import { asOneChange, recordChange } from '@hookline/core/audit';
import { openSession, signedInUser } from '@hookline/core/keys';
import { isUnavailable } from '@hookline/db/reads';
import { FairLimiter, publicPath, publicUrl, type Settings } from '@hookline/runtime';
import escape from 'escape-html';
import { Router, type ErrorRequestHandler, type Request, type RequestHandler } from 'express';
import { actorOf, operatorCaller } from '../auth/caller.ts';
import { changesBetween } from '../field-changes.ts';
import type { Api } from '../handler.ts';
import { pageHeaders } from '../http/page-headers.ts';
import { CALLBACK_PATH, newChecks, Provider, START_PATH, type Checks, type Person } from './provider.ts';
import { Refusal } from './refusal.ts';
import { keepSignIn, takeSignIn } from './under-way.ts';

/** A longer address would not fit into the cookie, and gives way to the console's first page. */
const MAX_RETURN_LENGTH = 800;
/** Anyone can start a sign-in, and each that comes back is a request to the provider, which may hang. */
const ASKED_AT_ONCE = 8;
const MAX_WAIT_MS = 3000;
const storable = text(1, 255);

function returnAddress(settings: Settings, given: unknown): string {
  const home = new URL(`${publicUrl(settings)}/admin`);
  if (given === undefined || given === '') return home.href;
  const url = typeof given === 'string' && URL.canParse(given, home.href) ? new URL(given, home) : undefined;
  if (!url || !`${url.origin}${url.pathname}/`.startsWith(`${home.href}/`) || url.protocol !== home.protocol)
    throw new Refusal(
      400,
      `The return address must be a page of this console, under ${home.href}, and not another site.`,
    );
  return url.href.length > MAX_RETURN_LENGTH ? home.href : url.href;
}

function rightsOf({ id, name, groups }: Person, settings: Settings): Rights {
  if (!storable.safeParse(id).success || !storable.safeParse(name).success)
    throw new Refusal(400, 'The provider gave a subject or an email that is not text of up to 255 characters.');
  const fitting = settings.HOOKLINE_OIDC_ROLES.find(({ group }) => groups?.includes(group));
  if (fitting) return fitting.rights;
  const why = groups
    ? 'is in no group that HOOKLINE_OIDC_ROLES gives a role'
    : `has no groups: the provider sent no claim "${settings.HOOKLINE_OIDC_GROUPS_CLAIM}"`;
  throw new Refusal(403, `${name} ${why}. Ask whoever runs Hookline for access.`);
}

const refusalPage = (message: string, root: string): string => `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Signing in has failed</title>
<body style="font: 16px/1.5 system-ui, sans-serif; max-width: 34rem; margin: 15vh auto; padding: 0 1rem">
<h1>Signing in has failed</h1>
<p role="alert">${escape(message)}</p>
<p><a href="${escape(root)}/admin">Back to the console</a></p>
</html>`;

/** Single sign-on, by the code flow with PKCE. It ends in a console session like any other. */
export function signOnRoutes({ context, auth }: Api): Router {
  const { settings, logger } = context;
  const configured = Provider.isWanted(settings) && new Provider(settings);

  function provider(): Provider {
    if (configured) return configured;
    throw new Refusal(404, 'Single sign-on is off, since HOOKLINE_OIDC_ISSUER is not set.');
  }

  const asking = new FairLimiter({ total: ASKED_AT_ONCE, perOwner: ASKED_AT_ONCE });

  async function identify({ url, ip = '' }: Request, checks: Checks): Promise<Person> {
    const release = await asking.acquire(ip, 1, MAX_WAIT_MS);
    if (!release) throw new Refusal(503, 'Too many sign-ins are waiting for the provider. Try again shortly.');
    try {
      return await provider().identify(url.slice(url.indexOf('?')), checks);
    } finally {
      release();
    }
  }

  const start: RequestHandler = async (request, response) => {
    const returnTo = returnAddress(settings, request.query.return_to);
    const signIn = { ...newChecks(), returnTo, replaces: auth.sessions.tokenOf(request) };
    const url = await provider().signInUrl(signIn);
    keepSignIn(context, request, response, signIn);
    response.set('cache-control', 'no-store').redirect(url.href);
  };

  const finish: RequestHandler = async (request, response) => {
    const { requestId } = response.locals;
    const signIn = takeSignIn(context, request, response);
    const person = await identify(request, signIn);
    // Before the groups are looked at, so that someone who has lost them keeps nothing in this browser.
    if (await auth.sessions.end(context, signIn.replaces, requestId)) auth.forget();
    const rights = rightsOf(person, settings);
    const user = signedInUser(person.id, person.name, rights);
    const { token, expiresAt } = await asOneChange(context, async (within) => {
      const actor = actorOf(operatorCaller(user));
      const change = {
        actor,
        action: 'openConsoleSession',
        fields: [],
        changes: changesBetween(null, rights),
        requestId,
      };
      await recordChange(within.db, change, within.clock.now());
      return openSession(within, user);
    });
    auth.sessions.setCookie(response, token, expiresAt);
    response.set('cache-control', 'no-store').redirect(signIn.returnTo);
  };

  const refuse: ErrorRequestHandler = (error: unknown, _request, response, next) => {
    const refusal = isUnavailable(error) ? new Refusal(503, 'The database does not answer. Try again shortly.') : error;
    if (!(refusal instanceof Refusal)) return next(error);
    logger.warn({ request_id: response.locals.requestId, reason: refusal.message }, 'sign-in refused');
    response.status(refusal.status).set('cache-control', 'no-store').type('html');
    response.send(refusalPage(refusal.message, publicPath(settings)));
  };

  const headers = pageHeaders({ styleSrc: ["'unsafe-inline'"] });
  return Router().get(START_PATH, headers, start, refuse).get(CALLBACK_PATH, headers, finish, refuse);
}
