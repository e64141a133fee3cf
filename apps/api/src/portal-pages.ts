import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { publicPath, publicUrl, type Settings } from '@hookline/runtime';
import escape from 'escape-html';
import express, { Router, type RequestHandler } from 'express';
import { pageHeaders } from './http/page-headers.ts';
import { START_PATH } from './sign-on/provider.ts';

const SELF = ["'self'"];
const SOURCES = { scriptSrc: SELF, styleSrc: SELF, connectSrc: SELF, imgSrc: [...SELF, 'data:'] };
/** The logo that a policy names may be on any host. */
const PORTAL_SOURCES = { ...SOURCES, imgSrc: [...SOURCES.imgSrc, 'https:', 'http:'] };

/** The portal and the console are one app. Only the portal's pages may be framed. */
export function portalPages(settings: Settings, folder: string): Router {
  const root = publicPath(settings);
  /** The console must know of single sign-on before anyone has signed in. */
  const signOnLink = (): string =>
    settings.HOOKLINE_OIDC_ISSUER ? `<link rel="sign-on" href="${escape(publicUrl(settings) + START_PATH)}" />` : '';
  const page: RequestHandler = async (request, response) => {
    const built = await readFile(join(folder, 'index.html'), 'utf8');
    const html = built
      .replaceAll('"./assets/', () => `"${escape(root)}/assets/`)
      .replace('</head>', (end) => (request.path.startsWith('/admin') ? signOnLink() : '') + end);
    response.set('cache-control', 'no-cache').type('html').send(html);
  };
  return Router()
    .get('/', (_request, response) => response.redirect(`${root}/admin`))
    .get('/portal{/*rest}', pageHeaders(PORTAL_SOURCES, settings.HOOKLINE_PORTAL_ORIGINS), page)
    .get('/admin{/*rest}', pageHeaders(SOURCES), page)
    .use('/assets', express.static(join(folder, 'assets'), { immutable: true, maxAge: '1y', index: false }));
}
