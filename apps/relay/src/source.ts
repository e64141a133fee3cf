import type { NewEvent } from '@hookline/contract';

/** A row of the outbox, or a broker's message. */
export interface Item {
  /** By which its owner can find it. */
  id: string;
}

export interface Refusal<Refused extends Item> {
  item: Refused;
  error: string;
}

/** Items have numbers that rise as they come. None that waits lies outside these. */
export interface Span {
  first: number;
  last: number;
}

export interface Counts {
  waiting: number;
  refused: number;
  /** Unless nothing waits. */
  span: Span | undefined;
}

/** Where events wait until Hookline has them. An item is given again and again until it is removed or refused. */
export interface Source<Own extends Item = Item> {
  readonly words: {
    /** Its key in the answer of `/readyz`. */
    server: 'postgres' | 'broker';
    /** For the log. */
    unreadable: string;
    refused: string;
    /** The metric for `count`. */
    gauge: { name: string; help: string };
  };
  /** Throws unless it can be worked with now. A `SetupError` is a fault that waiting will not mend. */
  checkUsable(): Promise<void>;
  /** The next workspaces that have waiting items, in a fixed order. */
  workspacesAfter(after: string, limit: number): Promise<string[]>;
  /** The oldest waiting items of each workspace, with none left out between them. */
  oldest(workspaces: string[], limit: number): Promise<Own[]>;
  /** Throws an `ApiError` for an item that is wrong on its face. */
  eventOf(item: Own): NewEvent;
  /** For items that Hookline has committed. Gives how many it took out. */
  remove(items: Own[]): Promise<number>;
  /** Sets items aside with their errors, and gives how many. */
  refuse(refusals: Refusal<Own>[]): Promise<number>;
  count(): Promise<Counts>;
  close(): Promise<void>;
}

/** An error may quote a key of the data. Postgres stores no NUL, and other places may lack other characters. */
export function inAscii(text: string): string {
  return text.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}
