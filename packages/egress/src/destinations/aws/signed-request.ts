import aws4 from 'aws4';
import type { Post, Sender } from '../../sender.ts';
import { Failure } from '../destination.ts';
import { quoted } from '../service.ts';

export interface Credentials {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
}

export type AwsRequest = Pick<Post, 'url' | 'method' | 'headers' | 'body'> & { service: string };
export type Way = Pick<Post, 'workspaceKey' | 'identity' | 'timeoutMs' | 'deadline'>;

export interface AwsAnswer {
  status: number;
  text: string;
  etag: string | undefined;
  /** Missing for a 2xx. `reason` is fit to be stored. */
  error?: { code: string; reason: string };
}

const MAX_ANSWER_BYTES = 16 * 1024;
const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'", '#39': "'", '#34': '"' };

export function xmlValue(text: string, tag: string): string | undefined {
  const value = new RegExp(`<${tag}>([^<]*)</`).exec(text)?.[1];
  return value?.replace(/&(#?\w+);/g, (whole, name: string) => ENTITIES[name] ?? whole);
}

/** Nothing but an object's fields, whatever the text is. */
export function jsonFields(text: string): Record<string, unknown> {
  try {
    return { ...(JSON.parse(text) as object) };
  } catch {
    return {};
  }
}

export const textOf = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);

/** AWS's JSON protocols and its XML ones each have a code and a message. */
function readError(text: string, status: number, credentials: Credentials): AwsAnswer['error'] {
  const json = jsonFields(text);
  const code = textOf(json['__type'])?.split('#').at(-1) ?? xmlValue(text, 'Code') ?? `HTTP ${status}`;
  const message = textOf(json.message) ?? textOf(json.Message) ?? xmlValue(text, 'Message');
  const { accessKeyId, secretAccessKey, sessionToken } = credentials;
  return { code, reason: quoted(message ? `${code}: ${message}` : code, [accessKeyId, secretAccessKey, sessionToken]) };
}

/** Signs by Signature Version 4, and sends through the guarded sender. Throws a `Failure` if no answer came. */
export async function sendSigned(
  sender: Sender,
  { service, url, method = 'POST', headers, body }: AwsRequest,
  { credentials, region }: { credentials: Credentials; region: string },
  { workspaceKey, identity, timeoutMs, deadline }: Way,
): Promise<AwsAnswer> {
  const signed = aws4.sign({ service, region, method, host: url.host, path: url.pathname, headers, body }, credentials);
  const result = await sender.send({
    workspaceKey,
    identity,
    timeoutMs,
    deadline,
    url,
    method,
    body,
    headers: signed.headers as Record<string, string>,
    neededBytes: MAX_ANSWER_BYTES,
    wantsExchange: true,
  });
  const { status, error, exchange } = result;
  if (status === null) throw new Failure(error as NonNullable<typeof error>);
  const text = String(result.body);
  return {
    status,
    text,
    etag: exchange?.response?.etag,
    ...(error && { error: readError(text, status, credentials) }),
  };
}
