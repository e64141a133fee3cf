// `listen --pull` follows the feed instead of being an endpoint, so it needs no open port and changes nothing on the server.
import { setTimeout as pause } from 'node:timers/promises';
import { Hookline, type Answer, type FeedItem } from '@hookline/client';
import { matchesType, typePattern, validate } from '@hookline/contract';
import { RenderError } from '@hookline/signing/formats';
import { connectToWorkspace, findApi, type ConnectionOptions } from '../connection.ts';
import { CommandError } from '../failure.ts';
import { stopSignal } from '../stop-signal.ts';
import { note } from '../terminal/print.ts';
import { forward } from './forward.ts';
import { localSigning, type LocalSigning } from './local-signing.ts';
import { show } from './show.ts';

export interface PullOptions extends ConnectionOptions {
  events: string[];
  format?: string;
  secret?: string;
  forwardTo?: string;
  payloadVersion?: string;
  json?: boolean;
}

type Workspace = NonNullable<Answer<'GET /me'>['workspace']>;

const RETRY_MS = 500;
/** No event is later, so the feed answers with the cursor of its present end. */
const END_OF_TIME = '9999-12-31';

/** A receiver under development is often restarted, so an event waits for one that is not listening. */
async function passOn(
  item: FeedItem,
  signing: LocalSigning,
  { forwardTo, json }: PullOptions,
  signal: AbortSignal,
): Promise<void> {
  for (let tries = 0; ; tries++) {
    const { deliveryId, headers, body } = signing.write(item);
    const reply = forwardTo === undefined ? undefined : await forward(forwardTo, headers, body);
    if (!reply?.isRefused) {
      const heard = { eventId: item.event.id, eventType: item.event.type, deliveryId, headers, body: body.toString() };
      return show({ ...heard, result: reply ? `forwarded, answered ${reply.status}` : 'pulled' }, reply, json);
    }
    if (tries === 0) note(`Nothing listens at ${forwardTo}. The events wait until something does.`);
    await pause(RETRY_MS, undefined, { signal });
  }
}

export async function pull(options: PullOptions): Promise<void> {
  const { events, forwardTo } = options;
  for (const pattern of events) validate(typePattern, pattern, '--events');
  const { client, workspaceId } = await connectToWorkspace(options);
  const query = { payload_version: options.payloadVersion, expand: 'keys' as const };
  const { next_cursor: cursor } = await client.request('GET /events', { query: { ...query, since: END_OF_TIME } });
  const { workspace, payloads } = await client.request('GET /me');
  if (!payloads)
    throw new CommandError('This key has payloads: false, so the events would be passed on without their data.');
  const signing = await localSigning(client, workspace as Workspace, options);
  const signal = stopSignal();
  note(`Following the feed of ${workspaceId} for ${events.join(', ')}. Ctrl-C stops.`);
  note(signing.summary);
  if (forwardTo) note(`Forwarding to ${forwardTo}`);

  const patient = new Hookline({ ...findApi(options), workspaceId, retries: Infinity });
  const onRetry = ({ message }: Error): void => note(`${message} Trying again.`);
  try {
    for await (const item of patient.feed({ ...query, cursor: cursor ?? undefined, follow: true, signal, onRetry })) {
      const { id, type, erased, cancelled } = item.event;
      if (signal.aborted) return;
      if (erased || cancelled || !matchesType(events, type)) continue;
      await passOn(item, signing, options, signal).catch((error: unknown) => {
        if (!(error instanceof RenderError)) throw error;
        note(`Skipped ${id}, which does not fit the format: ${error.message}`);
      });
    }
  } catch (error) {
    if (!signal.aborted) throw error;
  }
}
