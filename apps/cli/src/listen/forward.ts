import type { IncomingHttpHeaders } from 'node:http';
import { errorMessage } from '@hookline/runtime';

export interface Reply {
  status: number;
  text: string;
  /** Why it was given, for the user. */
  remark?: string;
  /** Nothing listens there, so the request has certainly not arrived. */
  isRefused?: boolean;
}

const OF_THIS_HOP = new Set(['host', 'connection', 'keep-alive', 'content-length']);
/** The longest that any policy lets an attempt take. */
const TIMEOUT_MS = 30_000;

/** Sends the same bytes and headers, so that the signature still holds. */
export async function forward(url: string, headers: IncomingHttpHeaders, body: Buffer): Promise<Reply> {
  try {
    const response = await fetch(url, {
      method: 'POST',
      headers: Object.entries(headers).flatMap(([name, value]) =>
        OF_THIS_HOP.has(name) ? [] : [[name, String(value)] as [string, string]],
      ),
      body,
      redirect: 'manual',
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    return { status: response.status, text: await response.text(), remark: `from ${url}` };
  } catch (error) {
    const cause = (error as Error).cause as NodeJS.ErrnoException | undefined;
    const remark = `${url} did not answer: ${errorMessage(cause ?? error)}`;
    return { status: 502, text: remark, remark, isRefused: cause?.code === 'ECONNREFUSED' };
  }
}
