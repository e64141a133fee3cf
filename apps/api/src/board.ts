import { createBullBoard } from '@bull-board/api';
import { ExpressAdapter } from '@bull-board/express';
import { ApiError, WITH_HIGHER_ROLES } from '@hookline/contract';
import { publicPath } from '@hookline/runtime';
import { Router, type Request, type RequestHandler } from 'express';
import { checkRole, checkUnlimited } from './auth/access.ts';
import { DeliveryAdapter } from './board-adapter.ts';
import type { Api } from './handler.ts';
import { pageHeaders } from './http/page-headers.ts';

const PATH = '/admin/queues';

/** A bearer token, or the password of HTTP Basic. */
function offeredKey(request: Request): string {
  const [, scheme, value = ''] = /^(Bearer|Basic) +(.+)$/i.exec(request.headers.authorization ?? '') ?? [];
  return scheme?.toLowerCase() === 'basic'
    ? Buffer.from(value, 'base64')
        .toString()
        .replace(/^[^:]*:/, '')
    : value;
}

const NO_JOB = `This delivery has no job at the moment. It has ended, or it waits in Postgres: behind a pause, a freeze or an
earlier delivery, or beyond the front of its endpoint's backlog.`;

/** Only `User-Agent` is on all of a browser's requests: `Sec-Fetch-*` is left out on plain http. */
const isBrowser = (request: Request): boolean => request.get('user-agent')?.startsWith('Mozilla/') ?? false;

function createBoard(context: Api['context'], showsPayloads: boolean): Router {
  const root = publicPath(context.settings);
  const serverAdapter = new ExpressAdapter().setBasePath(root + PATH);
  const queues = (): DeliveryAdapter[] =>
    context.queue.shards.map(({ bull }) => new DeliveryAdapter(bull, context, showsPayloads));
  const board = createBullBoard({
    queues: queues(),
    serverAdapter,
    options: { uiConfig: { boardTitle: 'Hookline', miscLinks: [{ text: 'Console', url: `${root}/admin` }] } },
  });
  context.queue.on('shards', () => board.replaceQueues(queues()));
  return serverAdapter.getRouter() as Router;
}

export function queueBoard({ context, auth }: Api): Router {
  const root = publicPath(context.settings);
  // An adapter is not told who asks, so those who may not read payloads have a board of their own.
  const [full, redacted] = [createBoard(context, true), createBoard(context, false)];
  const showBoard: RequestHandler = (request, response, next) =>
    (response.locals.showsPayloads ? full : redacted)(request, response, next);

  const admitOperator: RequestHandler = async (request, response, next) => {
    const key = offeredKey(request);
    const holder = key ? await auth.holderOf(key) : undefined;
    const caller = holder?.kind === 'admin' ? holder : await auth.sessions.callerOf(request);
    if (caller?.kind !== 'admin') {
      // A browser would keep the password that it was asked for, and signing out could not take it back.
      if (!isBrowser(request))
        response.setHeader(
          'www-authenticate',
          'Basic realm="Hookline: any user name, and the admin key as the password"',
        );
      else if (request.get('accept')?.includes('text/html'))
        return response.redirect(`${root}/admin/board${request.url}`);
      throw new ApiError(
        'UNAUTHORIZED',
        'Authorization: send the admin key or an operator key, as a bearer token or as the password of HTTP Basic.',
      );
    }
    checkRole(caller.role, WITH_HIGHER_ROLES.read);
    checkUnlimited(caller);
    response.locals.showsPayloads = caller.payloads;
    if (request.method !== 'GET' && request.method !== 'HEAD')
      throw new ApiError('METHOD_NOT_ALLOWED', 'The queue board is read-only.');
    next();
  };
  /** Only the server knows which shard an endpoint is in. */
  const showJob: RequestHandler<{ endpointId: string; id: string }> = async ({ params }, response) => {
    const { bull } = context.queue.shardOf(params.endpointId);
    const job = await bull.getJob(params.id).catch(() => {
      throw new ApiError(
        'UNAVAILABLE',
        'Redis does not answer, so no job can be shown. The delivery is kept in Postgres.',
      );
    });
    if (job) response.redirect(`${root}${PATH}/queue/${bull.name}/${encodeURIComponent(params.id)}`);
    else response.status(404).type('text').send(NO_JOB);
  };
  const headers = pageHeaders({
    defaultSrc: ["'self'"],
    baseUri: ["'self'"],
    styleSrc: ["'self'", "'unsafe-inline'"],
    imgSrc: ["'self'", 'data:'],
  });
  return Router().use(PATH, headers, admitOperator).get(`${PATH}/job-of/:endpointId/:id`, showJob).use(PATH, showBoard);
}
