import { ApiError, ROUTES, type ApiKey, type ResponseOf, type Scope } from '@hookline/contract';
import type { Context } from '@hookline/core';
import {
  createApiKey,
  createPortalLink,
  lookUpApiKey,
  mayHaveSession,
  openSession,
  requireApiKey,
  revokeApiKey,
  updateApiKey,
} from '@hookline/core/keys';
import { guideUrlOf, requireWorkspace } from '@hookline/core/workspaces';
import { pageOfApiKeys, type ApiKeyRow } from '@hookline/db/reads';
import type { Request, Response } from 'express';
import { linkMayUse } from '../auth/access.ts';
import { actorOf, workspaceHeader, type OperatorCaller } from '../auth/caller.ts';
import { changesBetween } from '../field-changes.ts';
import type { Api, Handlers } from '../handler.ts';
import { readPage } from '../http/paging.ts';

type Names =
  | 'createApiKey'
  | 'listApiKeys'
  | 'updateApiKey'
  | 'revokeApiKey'
  | 'lookUpApiKey'
  | 'createPortalLink'
  | 'getCaller'
  | 'openConsoleSession'
  | 'closeConsoleSession';

function presentKey(row: ApiKeyRow): ApiKey {
  return { id: row.id, name: row.name, scopes: row.scopes as Scope[], created_at: row.createdAt.toISOString() };
}

function presentOperator(caller: OperatorCaller): Pick<ResponseOf<'getCaller'>, 'role' | 'actor' | 'workspaces'> {
  const { kind, id, name } = actorOf(caller);
  return { role: caller.role, actor: { kind, id, name }, workspaces: caller.workspaces };
}

/** Everything that a caller can be let in with: keys, portal tokens and the console's cookie. */
export function keyHandlers({ auth }: Api): Handlers<Names> {
  const endSessionOf = (context: Context, request: Request, response: Response): Promise<boolean> =>
    auth.sessions.end(context, auth.sessions.tokenOf(request), response.locals.requestId);

  return {
    async createApiKey({ context, params, body }) {
      const created = await createApiKey(context, params.id, body);
      context.changed(changesBetween(null, presentKey(created)));
      return { ...presentKey(created), key: created.key };
    },

    async listApiKeys({ context, params, query }) {
      const { key } = await requireWorkspace(context.db, params.id);
      return readPage(query, {
        list: `keys${key}`,
        fetch: (page) => pageOfApiKeys(context.db, key, page),
        present: presentKey,
      });
    },

    lookUpApiKey: ({ context, body }) => lookUpApiKey(context, body.workspace_id, body.key),

    async updateApiKey({ context, params, body }) {
      const before = await context.readBefore(params.keyId, () => requireApiKey(context, params.id, params.keyId));
      const updated = await updateApiKey(context, params.id, params.keyId, body);
      context.changed(changesBetween(presentKey(before), presentKey(updated)));
      context.afterCommit(() => auth.forget());
      return presentKey(updated);
    },

    async revokeApiKey({ context, params }) {
      await revokeApiKey(context, params.id, params.keyId);
      context.afterCommit(() => auth.forget());
    },

    async createPortalLink({ context, caller, workspace, body }) {
      const { url, expiresAt } = await createPortalLink(context, {
        workspaceKey: workspace.key,
        keyPrefix: workspace.inForce.key_prefix,
        madeBy: caller,
        expiresInSeconds: body.expires_in_seconds,
        readOnly: body.read_only,
        actor: body.actor ?? null,
      });
      context.changed(changesBetween(null, { read_only: body.read_only, actor: body.actor, expires_at: expiresAt }));
      return { url, expires_at: expiresAt.toISOString() };
    },

    async getCaller({ context, caller, request }) {
      const workspace =
        caller.kind !== 'admin' || workspaceHeader(request) ? await auth.workspaceOf(caller, request) : undefined;
      return {
        kind: caller.kind,
        key_id: caller.kind === 'key' ? caller.keyId : null,
        ...(caller.kind === 'admin' && presentOperator(caller)),
        ...(caller.kind === 'portal' && { audit_log: linkMayUse(caller.operatorRole, ROUTES.listAuditLog) }),
        payloads: caller.payloads,
        scopes: caller.scopes,
        expires_at: caller.expiresAt?.toISOString() ?? null,
        workspace: workspace
          ? {
              id: workspace.id,
              name: workspace.name,
              guide_url: await guideUrlOf(context.db, context.settings, workspace.key),
              payload_version: workspace.payloadVersion,
              aws_external_id: workspace.awsExternalId,
              aws_principal_arn: context.settings.HOOKLINE_AWS_PRINCIPAL_ARN ?? null,
              policy: workspace.inForce,
            }
          : null,
      };
    },

    async openConsoleSession({ context, caller, request, response }) {
      if (caller.kind !== 'admin' || caller.sessionId)
        throw new ApiError('FORBIDDEN', 'A session cannot renew itself. Send the admin key, or an operator key.');
      if (!mayHaveSession(caller, context.settings))
        throw new ApiError(
          'FORBIDDEN',
          'With single sign-on, an operator key does not open the console. Sign in at /admin.',
        );
      // The browser is about to forget its earlier cookie, and could then never sign that session out.
      if (await endSessionOf(context, request, response)) context.afterCommit(() => auth.forget());
      const { token, expiresAt } = await openSession(context, caller);
      context.afterCommit(() => auth.sessions.setCookie(response, token, expiresAt));
      return { expires_at: expiresAt.toISOString() };
    },

    /** It needs no key, so that signing out works after a session's end too. So the router knows no actor to record. */
    async closeConsoleSession({ context, request, response }) {
      if (await endSessionOf(context, request, response)) auth.forget();
      auth.sessions.clearCookie(response);
    },
  };
}
