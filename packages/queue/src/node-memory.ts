import { Command } from 'ioredis';
import { infoField, slotOf, type Connection } from './connection.ts';

export interface MemoryReading {
  bytes: number;
  /** 0 if there is no limit, or if Redis does not say. */
  max: number;
  /** How many jobs the shard had then. The first run of the gate after a reading counts them. */
  jobs?: number;
}

const READING_LASTS_MS = 1000;

/** The memory of the node that has a key. The gate cannot read it for itself, as hosted servers refuse INFO in scripts. */
export function watchMemory(redis: Connection, key: string): () => Promise<MemoryReading> {
  let reading: MemoryReading | undefined;
  let readAt = 0;
  return async () => {
    if (reading && performance.now() - readAt < READING_LASTS_MS) return reading;
    const command = new Command('info', ['memory'], { replyEncoding: 'utf8' });
    // A cluster's client would send a command that has no key to any node.
    command.getSlot = () => slotOf(key);
    const info = String(await redis.sendCommand(command));
    const field = (name: string): number => Number(infoField(info, name) ?? 0);
    readAt = performance.now();
    reading = { bytes: field('used_memory') - field('mem_not_counted_for_evict'), max: field('maxmemory') };
    return reading;
  };
}
