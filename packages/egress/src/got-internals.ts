import type { RequestOptions } from 'node:http';
import type { Request } from 'got';
import type { Connector } from './agents.ts';

/**
 * Has got give Node exactly these options and headers, besides the request's method and got's own headers. Call it in
 * the tick that made `stream`, before got starts the request.
 *
 * It replaces an internal method of got, whose own version has thirty options that our agents do not need, and costs
 * a tenth of a worker's time. The agent and the connector carry the address guard, so a got that ignored the replacement
 * would connect unguarded. That is why got is pinned, and why test/got-internals.test.ts must pass after an upgrade.
 */
export function setNativeOptions(
  stream: Request,
  ownHeaders: Record<string, string>,
  options: RequestOptions & { connector: Connector },
  keepsCase = false,
): void {
  const { method, headers } = stream.options;
  // Of two names that differ only in case, such as got's `user-agent` and ours, Node sends the later.
  for (const name in ownHeaders) headers[keepsCase ? name : name.toLowerCase()] = ownHeaders[name];
  const native = { method, headers, ...options };
  stream.options.createNativeRequestOptions = () => native as never;
}
