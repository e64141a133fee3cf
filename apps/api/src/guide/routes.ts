import { ApiError, dayOf, ROUTES, toJson } from '@hookline/contract';
import { readFormat } from '@hookline/core/formats';
import { findWorkspaceOfGuide, policyOf } from '@hookline/core/workspaces';
import { isSeenBy, typeAt, type WorkspaceRow } from '@hookline/db/reads';
import { publicPath, publicUrl } from '@hookline/runtime';
import { Router, type Request, type RequestHandler } from 'express';
import { checkAccess } from '../auth/access.ts';
import { workspaceHeader } from '../auth/caller.ts';
import type { Api } from '../handler.ts';
import { pageHeaders } from '../http/page-headers.ts';
import { Documents } from '../reference/documents.ts';
import { guideAsMarkdown, writeGuide } from './guide.ts';
import { customersOpenApi } from './openapi.ts';
import { guideAsPage } from './page.ts';
import type { Reader } from './reader.ts';

/** The logo, and the images of the introduction, may be on any host. */
const SOURCES = { styleSrc: ["'unsafe-inline'"], imgSrc: ['data:', 'https:', 'http:'] };

interface Visitor {
  workspace?: WorkspaceRow;
  hasKey: boolean;
  /** That of the link which the visitor has followed. */
  query: string;
}

export function guidePages({ context, auth }: Api): Router {
  const { settings } = context;
  const db = context.db.onBehalfOf('guide');
  const documents = new Documents(db);

  async function visitorOf(request: Request): Promise<Visitor> {
    // A proxy in front may have asked the browser for a password of its own.
    if (/^Bearer /i.test(request.headers.authorization ?? '')) {
      const caller = await auth.identify(request);
      checkAccess(caller, ROUTES.getCaller, request);
      if (caller.kind !== 'admin' || workspaceHeader(request))
        return { workspace: await auth.workspaceOf(caller, request), hasKey: true, query: '' };
    }
    const token = request.query.for;
    if (token === undefined) return { hasKey: false, query: '' };
    const workspace = typeof token === 'string' && (await findWorkspaceOfGuide(db, token));
    if (!workspace)
      throw new ApiError(
        'NOT_FOUND',
        'This link is cut short, or has ended. Open the guide from your webhook settings.',
      );
    return { workspace, hasKey: false, query: `?for=${token.toLowerCase()}` };
  }

  const send =
    (mediaType: string, write: (reader: Reader, query: string) => string): RequestHandler =>
    async (request, response) => {
      const { workspace, hasKey, query } = await visitorOf(request);
      const policy = workspace ? policyOf(context, workspace) : context.policies[settings.HOOKLINE_PRESET];
      const [format, catalogue] = await Promise.all([readFormat(db, policy.format), documents.readCatalogue()]);
      if (!format)
        throw new ApiError('UNAVAILABLE', `The guide is for the format ${policy.format}, which has yet to be added.`);
      const payloadVersion = workspace?.payloadVersion ?? dayOf(context.clock.now());
      // A link can be passed on, so it shows no more of the catalogue than anyone may see.
      const seen = catalogue.types.filter((type) => isSeenBy(type, hasKey ? workspace?.id : undefined));
      const facts = {
        policy,
        payloadVersion,
        sourceIps: settings.HOOKLINE_SOURCE_IPS,
        awsPrincipalArn: settings.HOOKLINE_AWS_PRINCIPAL_ARN ?? null,
        publicUrl: publicUrl(settings),
      };
      const names = seen.map(({ name }) => name);
      const source = [mediaType, query, facts, format.definition, format.body.text, catalogue.digest, names];
      const bytes = documents.get(source, () =>
        write({ ...facts, format, types: seen.map((type) => typeAt(type, payloadVersion)) }, query),
      );
      response.set({ 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' }).type(mediaType).send(bytes);
    };

  const root = publicPath(settings);
  return Router()
    .get(
      '/guide',
      pageHeaders(SOURCES, settings.HOOKLINE_PORTAL_ORIGINS),
      send('text/html', (reader, query) => guideAsPage(writeGuide(reader), reader.policy.portal, { root, query })),
    )
    .get(
      '/guide.md',
      send('text/markdown', (reader) => guideAsMarkdown(writeGuide(reader))),
    )
    .get(
      '/guide/openapi.json',
      send('application/json', (reader) => toJson(customersOpenApi(reader))),
    );
}
