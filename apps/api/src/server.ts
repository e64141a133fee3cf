import { createServer, IncomingMessage, ServerResponse } from 'node:http';
import { checkReadiness, type Context } from '@hookline/core';
import { Catalogue } from '@hookline/core/catalogue';
import { Publisher } from '@hookline/core/publishing';
import { Batcher, listen, publicPath, within, type Readiness, type Service } from '@hookline/runtime';
import express, { type Express } from 'express';
import { Authenticator } from './auth/authenticator.ts';
import { queueBoard } from './board.ts';
import { guidePages } from './guide/routes.ts';
import type { Api } from './handler.ts';
import { MAX_ARRIVAL_MS, MAX_WAIT_MS } from './http/admission.ts';
import { answerError, answerUnknownPath } from './http/errors.ts';
import { withoutPublicPath } from './http/public-path.ts';
import { logRequests } from './http/request-log.ts';
import { sendJson } from './http/respond.ts';
import { portalPages } from './portal-pages.ts';
import { referencePages } from './reference/pages.ts';
import { mountRoutes } from './router.ts';
import { signOnRoutes } from './sign-on/routes.ts';

export interface ApiOptions {
  /** The built portal, and the script of the reference. */
  portalFolder: string;
}

const SHUTDOWN_MS = 20_000;
/** Admission times the bodies that are read. Node's own limit counts our waits too, and ends the bodies that nobody reads. */
const REQUEST_TIMEOUT_MS = MAX_ARRIVAL_MS + 4 * MAX_WAIT_MS;

function createApp(api: Api, options: ApiOptions): Express {
  const app = express().disable('x-powered-by').disable('etag');
  app.use(logRequests(api.context));
  mountRoutes(app, api);
  app.get('/healthz', (_request, response) => sendJson(response, 200, { status: 'ok' }));
  // Probes need no key, so those that arrive together share one check, and take one connection.
  const probes = new Batcher<void, Readiness>({
    run: async (waiting) => Array<Readiness>(waiting.length).fill(await checkReadiness(api.context)),
    maxWeight: Infinity,
  });
  app.get('/readyz', async (_request, response) => {
    const readiness = await probes.add();
    sendJson(response, readiness.status === 'ready' ? 200 : 503, readiness);
  });
  app.use(
    guidePages(api),
    referencePages(api, options.portalFolder),
    signOnRoutes(api),
    queueBoard(api),
    portalPages(api.context.settings, options.portalFolder),
  );
  return app.use(answerUnknownPath).use(answerError(api.context.logger));
}

/** Express swaps each request's prototype for its own, which is slow unless the request is born with it. */
function classesOf(app: Express): { IncomingMessage: typeof IncomingMessage; ServerResponse: typeof ServerResponse } {
  class Request extends IncomingMessage {}
  class Response<Incoming extends IncomingMessage> extends ServerResponse<Incoming> {}
  app.request = Object.setPrototypeOf(Request.prototype, app.request) as Express['request'];
  app.response = Object.setPrototypeOf(Response.prototype, app.response) as Express['response'];
  return { IncomingMessage: Request, ServerResponse: Response };
}

export async function startApi(context: Context, options: ApiOptions): Promise<Service & { url: string }> {
  const { settings } = context;
  const api: Api = {
    context,
    auth: new Authenticator(context),
    catalogue: new Catalogue(context),
    publisher: new Publisher(context),
  };
  const app = createApp(api, options);
  const path = publicPath(settings);
  // Idle connections outlast those of the usual load balancers, which would otherwise reuse a closing one.
  const server = createServer(
    {
      ...classesOf(app),
      keepAliveTimeout: settings.HOOKLINE_KEEP_ALIVE_SECONDS * 1000,
      requestTimeout: REQUEST_TIMEOUT_MS,
    },
    (request, response) => {
      if (!server.listening) response.shouldKeepAlive = false;
      request.url &&= withoutPublicPath(request.url, path);
      app(request, response);
    },
  );
  const url = await listen(server, settings.HOST, settings.PORT, 'PORT');
  // With `PORT=0`, only now is it known.
  settings.HOOKLINE_PUBLIC_URL ??= url;

  return {
    url,
    async close(): Promise<void> {
      const closed = new Promise((resolve) => server.close(resolve));
      const sweep = setInterval(() => server.closeIdleConnections(), 100);
      await within(SHUTDOWN_MS, closed);
      clearInterval(sweep);
      server.closeAllConnections();
      await api.publisher.drain();
      await api.catalogue.close();
    },
  };
}
