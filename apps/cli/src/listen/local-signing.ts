import type { FeedItem, FormatDefinition, Hookline, Policy } from '@hookline/client';
import { memberOf } from '@hookline/contract';
import { newId } from '@hookline/runtime';
import {
  BUILT_IN_FORMATS,
  compileFormat,
  MEDIA_TYPES,
  newSecret,
  publicKeyOf,
  secretExpected,
  signAttempt,
  signerOf,
  type CompiledFormat,
} from '@hookline/signing/formats';
import { CommandError } from '../failure.ts';

export interface LocalSigning {
  /** The format and the key, for the user. */
  summary: string;
  /** The request that a worker would send. Throws a `RenderError` for an event that does not fit the format. */
  write(item: FeedItem): { deliveryId: string; headers: Record<string, string>; body: Buffer };
}

async function fetchFormat(client: Hookline, name: string): Promise<CompiledFormat> {
  const text = await client.requestText('GET /formats/{name}', { params: { name } });
  return compileFormat(JSON.parse(text) as FormatDefinition, memberOf(text, 'body')?.text);
}

/** Writes and signs requests on this machine, with a secret that the server never sees. */
export async function localSigning(
  client: Hookline,
  { id: workspaceId, policy }: { id: string; policy: Policy },
  given: { format?: string; secret?: string; forwardTo?: string },
): Promise<LocalSigning> {
  const name = given.format ?? policy.format;
  const format = BUILT_IN_FORMATS.get(name) ?? (await fetchFormat(client, name));
  const secret = given.secret ?? newSecret(format, policy.secret_prefix);
  const expected = secretExpected(format, secret);
  if (expected) throw new CommandError(`--secret: the format ${name} needs ${expected}.`);
  const [signer, publicKey] = [signerOf(format, secret), publicKeyOf(format, secret)];
  const { content_type: contentType } = format.definition;
  const endpoint = { endpointId: newId('ep', new Date()), brand: policy.brand, url: given.forwardTo ?? '' };
  return {
    summary: `Format ${name}, ${publicKey ? `public key ${publicKey}` : `secret ${given.secret ? 'as given' : secret}`}`,
    write({
      event: { id, type, sequence, created_at, resource_id: resourceId, idempotency_key: idempotencyKey },
      rawData,
    }) {
      const data = Buffer.from(rawData);
      const event = {
        id,
        type,
        sequence,
        createdAt: new Date(created_at),
        data,
        workspaceId,
        resourceId,
        idempotencyKey,
      };
      const startedAt = new Date();
      const attempt = { ...endpoint, deliveryId: newId('dlv', startedAt), number: 1, startedAt };
      const body = format.body.render(event, contentType);
      const { headers } = signAttempt(format, { event, attempt, body }, [signer]);
      const fixed = { 'content-type': MEDIA_TYPES[contentType], 'user-agent': `${policy.brand}-Webhooks/1.0` };
      const own = Object.entries(headers).map(([header, value]) => [header.toLowerCase(), value] as const);
      return { deliveryId: attempt.deliveryId, headers: { ...fixed, ...Object.fromEntries(own) }, body };
    },
  };
}
