import {
  API_BASE,
  ApiError,
  hasWorkspaceInPath,
  isBranded,
  isChange,
  LIMITS,
  matchesWorkspace,
  payloadPlacesOf,
  ROUTES,
  validate,
  type Route,
  type RouteName,
} from '@hookline/contract';
import type { Express, Request, RequestHandler, Response } from 'express';
import { z } from 'zod';
import { checkAccess } from './auth/access.ts';
import { limitOf, workspaceHeader, type Caller } from './auth/caller.ts';
import { hideReasons, PayloadGuard } from './auth/payload-guard.ts';
import { RateLimit } from './auth/rate-limit.ts';
import { checkVersion } from './auth/version.ts';
import { assertOwnWorkspaces, checkNamedWorkspaces } from './auth/workspace-limit.ts';
import { runChange } from './changes.ts';
import type { Api, Call, Handlers } from './handler.ts';
import { Admission, type Ticket } from './http/admission.ts';
import { Answers } from './http/answers.ts';
import { parseBody } from './http/body.ts';
import { expectedSize, receiveBody } from './http/receive.ts';
import { deliveryHandlers } from './resources/deliveries.ts';
import { endpointHandlers } from './resources/endpoints.ts';
import { eventTypeHandlers } from './resources/event-types.ts';
import { eventHandlers } from './resources/events.ts';
import { exportHandlers } from './resources/exports.ts';
import { formatHandlers } from './resources/formats.ts';
import { incidentHandlers } from './resources/incidents.ts';
import { keyHandlers } from './resources/keys.ts';
import { operatorHandlers } from './resources/operators.ts';
import { publishHandlers } from './resources/publishing.ts';
import { recoveryHandlers } from './resources/recoveries.ts';
import { statsHandlers } from './resources/stats.ts';
import { workspaceHandlers } from './resources/workspaces.ts';

/** A request whose turn has come. One to a public route has no caller, no body and no ticket. */
interface Admitted {
  caller: Caller | undefined;
  params: Record<string, string>;
  owner: string;
  ticket: Ticket | undefined;
}

const ALIASED = '/webhook-endpoints';
const ALIAS = '/v2/webhooks';
const NO_QUERY = z.strictObject({});

/** An event type's name may hold slashes. */
const toExpressPath = (path: string): string => path.replace('{name}', '*name').replace(/\{(\w+)\}/g, ':$1');

function paramsOf(request: Request): Record<string, string> {
  const params = Object.entries(request.params).map(([name, value]) => [name, [value].flat().join('/')] as const);
  if (params.some(([, value]) => value.includes('\0'))) throw new ApiError('NOT_FOUND', 'No id holds a NUL character.');
  return Object.fromEntries(params);
}

/** `?cursor=`, as a template or a form leaves it, is no cursor. */
function queryOf(request: Request, route: Route): unknown {
  if (!route.query && !request.url.includes('?')) return undefined;
  return validate(
    route.query ?? NO_QUERY,
    Object.fromEntries(Object.entries(request.query).filter(([, value]) => value !== '')),
    'query',
  );
}

/**
 * The workspace that a request is about. The operator's requests about no one workspace share a name that none can have.
 * So do those without a key, since anyone may send them, with any header.
 */
function ownerOf(route: Route, params: Record<string, string>, caller: Caller | undefined, request: Request): string {
  if (!caller) return 'no key';
  if (caller.kind !== 'admin') return caller.workspaceId;
  const named = hasWorkspaceInPath(route) ? params.id : workspaceHeader(request);
  return named !== undefined && matchesWorkspace(caller.workspaces, named) ? named : '*';
}

function needsWorkspace({ access, spansWorkspaces }: Route, caller: Caller): boolean {
  return (access === 'read' || access === 'write') && !(spansWorkspaces && caller.kind === 'admin');
}

function withCapitalStatus(answer: unknown): unknown {
  const fields = Object(answer) as { data?: unknown[]; event_id?: string; status: string };
  if (fields.data) return { ...fields, data: fields.data.map(withCapitalStatus) };
  return fields.event_id ? { ...fields, status: fields.status.toUpperCase() } : answer;
}

/** Serves every route of the contract's table. */
export function mountRoutes(app: Express, api: Api): void {
  const rateLimit = new RateLimit(api.context.clock);
  const admission = new Admission(api.context.clock);
  const answers = new Answers();
  const payloadGuard = new PayloadGuard();
  const handlers: Handlers<RouteName> = {
    // Express tries routes in this order, so the busiest come first.
    ...publishHandlers(api),
    ...eventHandlers(api),
    ...endpointHandlers,
    ...deliveryHandlers,
    ...recoveryHandlers,
    ...incidentHandlers,
    ...statsHandlers,
    ...exportHandlers(api),
    ...workspaceHandlers(api),
    ...keyHandlers(api),
    ...operatorHandlers(api),
    ...eventTypeHandlers(api),
    ...formatHandlers(api),
    listSourceIps: async () => ({ data: api.context.settings.HOOKLINE_SOURCE_IPS }),
  };

  function serve(name: RouteName, present: (answer: unknown) => unknown): RequestHandler {
    const route: Route = ROUTES[name];
    const handler = handlers[name] as (call: Record<keyof Call<RouteName>, unknown>) => Promise<unknown>;
    const limit = route.bodyBytes ?? LIMITS.bodyBytes;
    const payloadPlaces = payloadPlacesOf(route);

    async function answer(
      { caller, params, owner, ticket }: Admitted,
      request: Request,
      response: Response,
    ): Promise<void> {
      await checkVersion(api, caller, request);
      const workspace =
        caller && needsWorkspace(route, caller) ? await api.auth.workspaceOf(caller, request) : undefined;
      response.locals.seesSettings = caller?.kind === 'admin' || (workspace && !isBranded(workspace.inForce));
      const query = queryOf(request, route);
      const json = route.body && ticket && (await parseBody(await receiveBody(request, ticket, limit), route, owner));
      const body = route.body && validate(route.body, json?.value, 'body');
      const workspaces = limitOf(caller);
      checkNamedWorkspaces(workspaces, route, request, { params, query, body });
      response.statusCode = route.status;
      const call = {
        context: { ...api.context, db: api.context.db.onBehalfOf(owner) },
        params,
        query,
        body,
        rawFields: json?.rawFields,
        caller,
        workspace,
        workspaces,
        ticket,
        request,
        response,
      };
      async function screen(result: unknown): Promise<unknown> {
        assertOwnWorkspaces(workspaces, result);
        if (caller && payloadPlaces) await payloadGuard.pass(result, payloadPlaces, { ...call, caller });
        if (caller && !caller.payloads) hideReasons(result);
        return present(result);
      }
      await answers.send(owner, route, response, () =>
        caller && isChange(route)
          ? runChange(name, { ...call, caller }, (context) => handler({ ...call, context }).then(screen))
          : handler(call).then(screen),
      );
    }

    return async (request, response) => {
      response.locals.route = route.path;
      const caller = route.access === 'public' ? undefined : await api.auth.identify(request);
      if (caller) checkAccess(caller, route, request);
      if (caller && caller.kind !== 'admin' && route.access !== 'publish') rateLimit.take(caller.keyId);
      const params = paramsOf(request);
      const owner = ownerOf(route, params, caller, request);
      const ticket = caller && (await admission.admit(owner, route.body ? expectedSize(request, limit) : 0));
      await answer({ caller, params, owner, ticket }, request, response).finally(() => ticket?.release());
    };
  }

  const methods = new Map<string, string[]>();
  function mount(path: string, method: Route['method'], handler: RequestHandler): void {
    app[method](toExpressPath(path), handler);
    methods.set(path, [...(methods.get(path) ?? []), method.toUpperCase()]);
  }

  for (const name of Object.keys(handlers) as RouteName[]) {
    const { method, path } = ROUTES[name];
    mount(
      API_BASE + path,
      method,
      serve(name, (answer) => answer),
    );
    if (path.startsWith(ALIASED)) mount(path.replace(ALIASED, ALIAS), method, serve(name, withCapitalStatus));
  }
  for (const [path, allowed] of methods) {
    app.all(toExpressPath(path), (request, response) => {
      response.setHeader('allow', allowed.join(', '));
      throw new ApiError('METHOD_NOT_ALLOWED', `This path takes ${allowed.join(', ')}, not ${request.method}.`);
    });
  }
}
