import type { Context } from '@hookline/core';
import { newId } from '@hookline/runtime';
import type { RequestHandler } from 'express';
import { Histogram } from 'prom-client';

declare global {
  namespace Express {
    interface Locals {
      requestId: string;
      /** The path as the route table has it. */
      route?: string;
      /** The caller is an operator, or a workspace whose policy has no brand. */
      seesSettings?: boolean;
      /** Ids for this request's log line. */
      logged?: object;
    }
  }
}

/** Gives each request its id, and one line with no header, query or body: any of them may hold a secret. */
export function logRequests({ clock, logger, metrics }: Context): RequestHandler {
  const seconds = new Histogram({
    name: 'hookline_http_request_seconds',
    help: 'Time to answer an API request.',
    labelNames: ['method', 'route', 'status'],
    buckets: [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5],
    registers: [metrics],
  });
  return (request, response, next) => {
    const start = performance.now();
    const { method, path } = request;
    const { locals } = response;
    locals.requestId = newId('req', clock.now());
    response.setHeader('request-id', locals.requestId);
    response.on('close', () => {
      const ms = performance.now() - start;
      const status = response.statusCode;
      if (locals.route) seconds.observe({ method, route: locals.route, status }, ms / 1000);
      const line = {
        request_id: locals.requestId,
        method,
        path,
        status,
        duration_ms: Math.round(ms),
        ...locals.logged,
      };
      logger[locals.route || status >= 400 ? 'info' : 'debug'](line, 'request');
    });
    next();
  };
}
