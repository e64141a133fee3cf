interface Reader<Item> {
  resolve(item: Item): void;
  reject(error: Error): void;
}

/** Keeps items in the order of their arrival, and gives each to one reader. */
export class Inbox<Item> {
  readonly #items: Item[] = [];
  readonly #readers = new Set<Reader<Item>>();
  #closed: Error | undefined;

  put(item: Item): void {
    const [reader] = this.#readers;
    if (!reader) return void this.#items.push(item);
    this.#readers.delete(reader);
    reader.resolve(item);
  }

  /** Gives nothing after `timeoutMs`, and then leaves the next item to a later reader. */
  take(timeoutMs: number): Promise<Item | undefined> {
    if (this.#items.length > 0) return Promise.resolve(this.#items.shift());
    if (this.#closed) return Promise.reject(this.#closed);
    let timer: NodeJS.Timeout;
    return new Promise<Item | undefined>((resolve, reject) => {
      const reader = { resolve, reject };
      this.#readers.add(reader);
      timer = setTimeout(() => this.#readers.delete(reader) && resolve(undefined), timeoutMs);
    }).finally(() => clearTimeout(timer));
  }

  close(reason: Error): void {
    this.#closed = reason;
    for (const reader of this.#readers) reader.reject(reason);
    this.#readers.clear();
  }
}
