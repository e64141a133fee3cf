import { dayOf, toJson } from '@hookline/contract';
import { readFormat } from '@hookline/core/formats';
import { isSeenBy, isUnavailable, typeAt } from '@hookline/db/reads';
import { publicPath, within } from '@hookline/runtime';
import type { CompiledFormat } from '@hookline/signing/formats';
import escape from 'escape-html';
import { Router, type RequestHandler } from 'express';
import type { Api } from '../handler.ts';
import { pageHeaders } from '../http/page-headers.ts';
import { Documents, mapInSlices, type StoredCatalogue } from './documents.ts';
import { describeRoutes, openApiDocument, type RouteReference } from './openapi.ts';
import { forPage } from './page-catalogue.ts';

/** Redoc writes its styles into the page, and searches in a worker that it makes from a blob. */
const SOURCES = {
  scriptSrc: ["'self'"],
  connectSrc: ["'self'"],
  styleSrc: ["'unsafe-inline'"],
  imgSrc: ['data:'],
  workerSrc: ['blob:'],
};
const STORED_WAIT_MS = 3000;

// `sanitize` drops a Markdown link that leads to a script.
const page = (root: string): string => `<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>Hookline API</title>
<link rel="icon" href="data:,"><style>body { margin: 0 }</style>
<redoc spec-url="${escape(root)}/docs/page.json" download-definition-url="${escape(root)}/openapi.json" sanitize="true"></redoc>
<script src="${escape(root)}/docs/redoc.js"></script></html>`;

/** `folder` has Redoc's script. */
export function referencePages({ context }: Api, folder: string): Router {
  const db = context.db.onBehalfOf('reference pages');
  const { format } = context.policies[context.settings.HOOKLINE_PRESET];
  const root = publicPath(context.settings);
  let routes: RouteReference | undefined;
  const documents = new Documents(db);
  let stored: [StoredCatalogue, CompiledFormat | undefined] = [{ revision: '', types: [] }, undefined];

  /** People need the reference during an outage too, so it then has the catalogue as it was last read. */
  async function refresh(): Promise<void> {
    try {
      stored = await Promise.all([documents.readCatalogue(), readFormat(db, format)]);
    } catch (error) {
      if (!isUnavailable(error)) throw error;
    }
  }

  const sendDocument =
    (name: string, prepare: typeof forPage): RequestHandler =>
    async (_request, response) => {
      await within(STORED_WAIT_MS, refresh());
      // As a workspace that is made today would get them.
      const today = dayOf(context.clock.now());
      const [{ revision, types }, compiled] = stored;
      await documents.send(response, {
        mediaType: 'application/json',
        source: [name, revision, today, compiled?.definition, compiled?.body.text],
        *write() {
          const seen = types.filter((type) => isSeenBy(type, undefined));
          const shown = yield* mapInSlices(seen, (type) => prepare(typeAt(type, today)));
          return toJson(yield* openApiDocument((routes ??= describeRoutes()), shown, compiled, root));
        },
      });
    };

  return Router()
    .get(
      '/openapi.json',
      sendDocument('openapi', (type) => type),
    )
    .get('/docs/page.json', sendDocument('page', forPage))
    .get('/docs', pageHeaders(SOURCES), (_request, response) => void response.type('html').send(page(root)))
    .get('/docs/redoc.js', (_request, response) => response.sendFile('redoc.js', { root: folder }));
}
