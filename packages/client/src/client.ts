import { memberOf, membersOf, type RawJson } from '@hookline/contract/json-text';
import type { FeedEvent, NewEvent, Page, Receipt, Routes } from './api-types.ts';
import type { Answer, ArgumentList, CallOptions, ItemOf, ListOperation, Operation } from './operations.ts';
import { receiptIn, receiptsIn, repeatsIn } from './receipts.ts';
import { send, wait, type Call, type ClientOptions, type HooklineError } from './transport.ts';

/** An event of one of the types in `Events`, with that type's data. */
export type EventToPublish<Events> = keyof Events extends never
  ? NewEvent
  : {
      [Type in keyof Events & string]: Omit<NewEvent, 'type' | 'data'> & { type: Type; data: Events[Type] | RawJson };
    }[keyof Events & string];

type FeedQuery = Routes['GET /events']['query'];

export interface FeedOptions extends CallOptions, FeedQuery {
  /** At the end of the feed, wait for more. */
  follow?: boolean;
  /** How often to look while following. A second unless given. */
  pollMs?: number;
}

export interface BatchOptions extends CallOptions {
  /** Called with the position of each event that had been published before this call. */
  onRepeat?: (index: number) => void;
}

export interface FeedItem {
  event: FeedEvent;
  /** `event.data` as it was published, with every digit. */
  rawData: string;
  /** Store it once the event is handled, and pass it to go on. Within a page it stays put, so a restart skips nothing. */
  cursor: string | undefined;
}

/** The key makes it safe to send again. */
function withKey(event: Pick<NewEvent, 'idempotency_key'>): object {
  return { ...event, idempotency_key: event.idempotency_key ?? crypto.randomUUID() };
}

function isRepeatable(operation: Operation, { idempotencyKey }: Call): boolean {
  if (operation === 'POST /events/batch' || operation === 'POST /console-session') return false;
  return (idempotencyKey ? /^(GET|PUT|POST) / : /^(GET|PUT) /).test(operation);
}

/** `Events` maps each event type to its data. Without it, any event may be published. */
export class Hookline<Events extends object = object> {
  readonly #options: ClientOptions;

  constructor(options: ClientOptions) {
    this.#options = options;
  }

  /** `data` may be a `RawJson`, which is sent as it is. */
  async publish(event: EventToPublish<Events>, options: CallOptions = {}): Promise<Receipt> {
    return receiptIn(await send(this.#options, 'POST /events', { ...options, body: withKey(event) }, true));
  }

  /** Up to 1,000 events, all or nothing. */
  async publishBatch(
    events: EventToPublish<Events>[],
    { onRepeat, ...options }: BatchOptions = {},
  ): Promise<Receipt[]> {
    const startedAt = performance.now();
    // A try that failed may still have been committed. The server then calls this call's own events repeats too.
    let mayBeCommitted = false;
    const onRetry = (fault: Error): void => {
      mayBeCommitted ||= (fault as HooklineError).status !== 429;
      options.onRetry?.(fault);
    };
    const text = await send(
      this.#options,
      'POST /events/batch',
      { ...options, onRetry, body: { events: events.map(withKey) } },
      true,
    );
    const receipts = receiptsIn(text, events.length);
    const ownMs = mayBeCommitted ? performance.now() - startedAt : undefined;
    if (onRepeat) for (const index of repeatsIn(text, ownMs)) onRepeat(index);
    return receipts;
  }

  /** Calls any route. After a fault only GET, PUT and a POST with an `idempotencyKey` are tried again. */
  async request<Op extends Operation>(operation: Op, ...args: ArgumentList<Op>): Promise<Answer<Op>> {
    const text = await this.requestText(operation, ...args);
    return (text === '' ? undefined : JSON.parse(text)) as Answer<Op>;
  }

  /** As `request`, but gives the JSON text, whose numbers have not been rounded. */
  requestText<Op extends Operation>(operation: Op, ...[call]: ArgumentList<Op>): Promise<string> {
    const given = (call ?? {}) as Call;
    return send(this.#options, operation, given, isRepeatable(operation, given));
  }

  /** Every item of a list, fetched a page at a time. */
  async *list<Op extends ListOperation>(operation: Op, ...[call]: ArgumentList<Op>): AsyncGenerator<ItemOf<Op>> {
    const first = (call ?? {}) as Call;
    for (let query = first.query; ;) {
      const page = JSON.parse(await send(this.#options, operation, { ...first, query }, true)) as Page<ItemOf<Op>>;
      yield* page.data;
      if (!page.has_more) return;
      query = { ...query, cursor: page.next_cursor ?? undefined };
    }
  }

  async *feed({
    follow,
    pollMs = 1000,
    workspaceId,
    signal,
    onRetry,
    ...query
  }: FeedOptions = {}): AsyncGenerator<FeedItem> {
    for (let { cursor } = query; ;) {
      const text = await this.requestText('GET /events', { query: { ...query, cursor }, workspaceId, signal, onRetry });
      const page = JSON.parse(text) as Answer<'GET /events'>;
      const texts = membersOf(memberOf(text, 'data')?.text ?? '[]');
      for (const [index, event] of page.data.entries()) {
        if (index === page.data.length - 1) cursor = page.next_cursor;
        yield { event, rawData: memberOf(texts[index]?.text ?? '{}', 'data')?.text ?? 'null', cursor };
      }
      cursor = page.next_cursor;
      if (page.has_more) continue;
      if (!follow) return;
      await wait(pollMs, signal);
    }
  }
}
