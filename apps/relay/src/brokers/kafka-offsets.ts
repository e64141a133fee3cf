interface Partition {
  /** In the order of their offsets. */
  open: Set<string>;
  /** Just after the last message received. */
  end: string;
  committed: string | undefined;
}

/** Messages are done with in any order, but Kafka keeps one offset for a partition: that of the oldest one still open. */
export class Offsets {
  readonly #partitions = new Map<number, Partition>();

  open(partition: number, offset: string): void {
    const known = this.#partitions.get(partition) ?? { open: new Set(), end: offset, committed: offset };
    known.open.add(offset);
    known.end = String(BigInt(offset) + 1n);
    this.#partitions.set(partition, known);
  }

  settle(partition: number, offset: string): void {
    this.#partitions.get(partition)?.open.delete(offset);
  }

  /** Stores those that have moved. After a failure, the next call has them again. */
  async commit(store: (offsets: { partition: number; offset: string }[]) => Promise<void>): Promise<void> {
    const moved = [...this.#partitions].flatMap(([partition, known]) => {
      const [offset = known.end] = known.open;
      return offset === known.committed ? [] : { partition, offset, known };
    });
    if (moved.length > 0) await store(moved.map(({ partition, offset }) => ({ partition, offset })));
    for (const { known, offset } of moved) known.committed = offset;
  }
}
