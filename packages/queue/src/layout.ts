// Which shard an endpoint belongs to, and what that shard's keys are called.
import { slotOf } from './connection.ts';

const CLUSTER_SLOTS = 16_384;

export interface ShardNames {
  queue: string;
  /** The start of all the shard's keys. */
  prefix: string;
  /** BullMQ's `prefix` option. */
  bullPrefix: string;
}

/** FNV-1a. Its high bits are the better mixed, so they choose. */
export function shardIndexOf(endpointId: string, count: number): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < endpointId.length; at++) hash = Math.imul(hash ^ endpointId.charCodeAt(at), 0x01000193);
  return Math.floor(((Math.imul(hash, 0x9e3779b1) >>> 0) / 2 ** 32) * count);
}

/**
 * A cluster keeps keys with the same tag on one node, and gives each node a range of slots. Tags taken blindly would
 * leave some nodes with twice their part, so each shard gets the first number whose slot lies in the middle half of
 * that shard's part of all slots.
 */
function findTags(count: number): number[] {
  const tags = new Map<number, number>();
  for (let tag = 0; tags.size < count; tag++) {
    const position = (slotOf(String(tag)) / CLUSTER_SLOTS) * count;
    const index = Math.floor(position);
    if (Math.abs(position - index - 1 / 2) < 1 / 4 && !tags.has(index)) tags.set(index, tag);
  }
  return Array.from({ length: count }, (_, index) => tags.get(index) as number);
}

/**
 * Each number of shards has keys of its own, so a change starts from nothing. Even a single shard has a tag, because a
 * hosted Redis may be a cluster behind one address, which refuses a script whose keys are in different slots.
 */
export function nameShards(prefix: string, count: number): ShardNames[] {
  return findTags(count).map((tag, index) => {
    const start = `${prefix}hookline:queues:${count}:{${tag}}:`;
    return { queue: count === 1 ? 'deliveries' : `deliveries-${index}`, prefix: start, bullPrefix: `${start}bull` };
  });
}

/** Whether a key was made for another number of shards than this one, or by a release before 0.3.0. */
export function isLeftOver(key: string, prefix: string, count: number): boolean {
  const startsWith = (start: string): boolean => key.startsWith(`${prefix}hookline:${start}`);
  return ['queues:', 'shards:', 'gate:'].some(startsWith) && !startsWith(`queues:${count}:`);
}
