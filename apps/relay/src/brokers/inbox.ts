import { ApiError, LIMITS, type NewEvent } from '@hookline/contract';
import type { Counts } from '../source.ts';
import type { Message } from './broker.ts';

/** A message that has been received and not yet acknowledged. */
export interface Held {
  id: string;
  /** Its place in the order of arrival. */
  number: number;
  message: Message;
  event: NewEvent | ApiError;
  workspace: string;
}

const MOST = { messages: 10_000, bytes: 64 * 1024 * 1024 };
/** A batch ends at about this size. */
const BATCH_BYTES = 2 * LIMITS.dataBytes;
/** Messages that cannot be read wait together, under a name that no workspace has. */
const UNREADABLE = '?';

/** The messages in hand, by workspace and in the order of their arrival. */
export class Inbox {
  #unread: Message[] = [];
  readonly #waiting = new Map<string, Set<Held>>();
  /** With their errors, until the broker has confirmed their dead letters. */
  readonly refused = new Map<Held, string>();
  #arrived = 0;
  #count = 0;
  #bytes = 0;

  get hasRoom(): boolean {
    return this.#count < MOST.messages && this.#bytes < MOST.bytes;
  }

  get counts(): Counts {
    let first = this.#arrived - this.#unread.length + 1;
    for (const [oldest] of this.#waiting.values()) first = Math.min(first, oldest?.number ?? first);
    const waiting = this.#count - this.refused.size;
    return { waiting, refused: this.refused.size, span: waiting > 0 ? { first, last: this.#arrived } : undefined };
  }

  add(message: Message): void {
    this.#unread.push(message);
    this.#arrived++;
    this.#count++;
    this.#bytes += message.body.length;
  }

  /** Reads the new messages, and gives the workspaces that have any. */
  sort(read: (message: Message) => NewEvent): string[] {
    let number = this.#arrived - this.#unread.length;
    for (const message of this.#unread.splice(0)) {
      let event: Held['event'];
      try {
        event = read(message);
      } catch (error) {
        // Whatever one message does, it must not take the others with it.
        event = error instanceof ApiError ? error : new ApiError('INVALID_JSON', `message: ${String(error)}`);
      }
      const workspace = (!(event instanceof ApiError) && event.workspace_id) || UNREADABLE;
      const line = this.#waiting.get(workspace) ?? new Set();
      this.#waiting.set(workspace, line.add({ id: message.id, number: ++number, message, event, workspace }));
    }
    return [...this.#waiting.keys()].sort();
  }

  /** Takes from the workspaces in turn, and leaves the messages where they are. */
  oldest(workspaces: string[], limit: number): Held[] {
    const lines = new Set(workspaces.flatMap((workspace) => this.#waiting.get(workspace)?.values() ?? []));
    const batch: Held[] = [];
    for (let bytes = 0; lines.size > 0;) {
      for (const line of lines) {
        if (batch.length >= limit || bytes >= BATCH_BYTES) return batch;
        const next = line.next();
        if (next.done) lines.delete(line);
        else {
          batch.push(next.value);
          bytes += next.value.message.body.length;
        }
      }
    }
    return batch;
  }

  /** False if it is no longer in hand. */
  refuse(held: Held, error: string): boolean {
    const waited = this.#stopWaiting(held);
    if (waited) this.refused.set(held, error);
    return waited;
  }

  /** False if it is no longer in hand. */
  remove(held: Held): boolean {
    if (!this.#stopWaiting(held) && !this.refused.delete(held)) return false;
    this.#count--;
    this.#bytes -= held.message.body.length;
    return true;
  }

  clear(): void {
    [this.#unread, this.#count, this.#bytes] = [[], 0, 0];
    this.#waiting.clear();
    this.refused.clear();
  }

  #stopWaiting(held: Held): boolean {
    const line = this.#waiting.get(held.workspace);
    if (!line?.delete(held)) return false;
    if (line.size === 0) this.#waiting.delete(held.workspace);
    return true;
  }
}
