export { refillWaitingLists } from './refill.ts';
export { createRequeue } from './requeue.ts';
export { DeliveryRunner } from './run-delivery.ts';
export { followShardCount } from './shard-count.ts';
