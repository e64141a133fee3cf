import { Redis } from 'ioredis';
import { ok } from '../support/caller.ts';
import { onCleanUp } from '../support/clean-up.ts';
import { admin, clock, setUp, system } from '../support/stage.ts';
import { until } from '../support/until.ts';

const BOARD = '~/admin/queues/api/queues';
const listed = async (status, endpoint) =>
  (await admin.get(`${BOARD}?activeQueue=deliveries&status=${status}`)).body.queues[0].jobs.filter(
    ({ data }) => data.endpoint_id === endpoint.id,
  );

test("a retry shows its delivery's attempts, last error and time, also when its job was made again", async () => {
  const { workspace, endpoint, receiver } = await setUp({ retry_schedule: [10, 20, 300] });
  await workspace.publish();
  for (const count of [1, 2]) {
    clock.set((await workspace.attempted(endpoint, count)).next_attempt_at);
    receiver.answer = 501 + count;
    await until(async () => (await listed('delayed', endpoint)).length > 0);
    await system.wakeDue();
  }
  const delivery = await workspace.attempted(endpoint, 3);
  const dueAt = Date.parse(delivery.next_attempt_at);

  async function expectAgreement() {
    const job = await until(async () => (await listed('delayed', endpoint))[0]);
    expect(job).toMatchObject({ id: delivery.id, attempts: 3, failedReason: expect.stringContaining('503') });
    expect([job.timestamp + job.delay, job.opts.delay, job.processedOn]).toEqual([
      dueAt,
      job.delay,
      clock.now().getTime(),
    ]);
    expect((await admin.get(`${BOARD}/deliveries/${delivery.id}`)).body).toMatchObject({ job, status: 'delayed' });
  }
  await expectAgreement();
  // This is what the backoff strategy gave BullMQ.
  expect((await system.context.queue.shards[0].bull.getJob(delivery.id)).delay).toBe(dueAt - clock.now().getTime());

  const redis = new Redis(system.env.REDIS_URL);
  onCleanUp(() => redis.disconnect());
  await redis.flushall();
  await system.chores('requeue');
  await expectAgreement();
});

test('a job that waits for a slot shows no date', async () => {
  const { workspace, endpoint, receiver } = await setUp();
  await ok(workspace.patch(endpoint.path, { max_concurrency: 1 }));
  const release = receiver.holdAnswers();
  await workspace.publishMany(3);
  const jobs = await until(async () => {
    const waiting = await listed('waiting-children', endpoint);
    return receiver.open === 1 && waiting.length === 2 && waiting;
  });
  expect(jobs).toMatchObject(Array(2).fill({ delay: 0, attempts: 0, isFailed: false }));
  expect(await listed('delayed', endpoint)).toEqual([]);
  release();
  await workspace.ended(endpoint, 3);
});
