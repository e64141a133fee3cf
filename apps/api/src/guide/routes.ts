import { ApiError, dayOf, ROUTES, toJson } from '@hookline/contract';
import { readFormat } from '@hookline/core/formats';
import { findWorkspaceOfGuide, policyOf } from '@hookline/core/workspaces';
import { isSeenBy, typeAt, type WorkspaceRow } from '@hookline/db/reads';
import { publicPath, publicUrl, type Sliced } from '@hookline/runtime';
import { Router, type Request, type RequestHandler } from 'express';
import { checkAccess } from '../auth/access.ts';
import { workspaceHeader } from '../auth/caller.ts';
import type { Api } from '../handler.ts';
import { pageHeaders } from '../http/page-headers.ts';
import { Documents, mapInSlices } from '../reference/documents.ts';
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
    // Each spelling of the token would otherwise be a document of its own.
    return { workspace, hasKey: false, query: `?for=${token.toLowerCase()}` };
  }

  const send =
    (mediaType: string, write: (reader: Reader, query: string) => Sliced<string>): RequestHandler =>
    async (request, response) => {
      const { workspace, hasKey, query } = await visitorOf(request);
      const policy = workspace ? policyOf(context, workspace) : context.policies[settings.HOOKLINE_PRESET];
      const [format, { revision, types }] = await Promise.all([
        readFormat(db, policy.format),
        documents.readCatalogue(),
      ]);
      if (!format)
        throw new ApiError('UNAVAILABLE', `The guide is for the format ${policy.format}, which has yet to be added.`);
      const payloadVersion = workspace?.payloadVersion ?? dayOf(context.clock.now());
      // A link can be passed on, so it shows no more of the catalogue than anyone may see.
      const hidden = new Set(
        types.filter((type) => !isSeenBy(type, hasKey ? workspace?.id : undefined)).map(({ name }) => name),
      );
      const reader: Omit<Reader, 'types'> = {
        policy: { ...policy, reconcile_events: policy.reconcile_events.filter((name) => !hidden.has(name)) },
        format,
        payloadVersion,
        sourceIps: settings.HOOKLINE_SOURCE_IPS,
        awsPrincipalArn: settings.HOOKLINE_AWS_PRINCIPAL_ARN ?? null,
        publicUrl: publicUrl(settings),
      };
      await documents.send(response, {
        mediaType,
        source: [query, policy, format.definition, format.body.text, payloadVersion, revision, [...hidden]],
        *write() {
          const seen = types.filter(({ name }) => !hidden.has(name));
          return yield* write(
            { ...reader, types: yield* mapInSlices(seen, (type) => typeAt(type, payloadVersion)) },
            query,
          );
        },
      });
    };

  const root = publicPath(settings);
  return Router()
    .get(
      '/guide',
      pageHeaders(SOURCES, settings.HOOKLINE_PORTAL_ORIGINS),
      send('text/html', function* (reader, query) {
        return yield* guideAsPage(yield* writeGuide(reader), reader.policy.portal, { root, query });
      }),
    )
    .get(
      '/guide.md',
      send('text/markdown', function* (reader) {
        return guideAsMarkdown(yield* writeGuide(reader));
      }),
    )
    .get(
      '/guide/openapi.json',
      send('application/json', function* (reader) {
        return toJson(yield* customersOpenApi(reader));
      }),
    );
}
