// The real side of a run: a Hookline, seen only through its API, its receivers, its log and its clock.
import { createDuties } from '@hookline/janitor';
import { Redis } from 'ioredis';
import { ok } from '../support/caller.ts';
import { onCleanUp } from '../support/clean-up.ts';
import { startClockedSystem } from '../support/clocked-system.ts';
import { startReceiver } from '../support/receiver.ts';
import { until } from '../support/until.ts';
import { Broken } from './promises.ts';

/** This endpoint is an S3 bucket, for which 410 is a failure like any other. */
export const BUCKET = 'B';
export const AS_BUCKET = {
  type: 's3',
  region: 'us-east-1',
  access_key_id: 'AKIAOFTHEMODEL',
  secret_access_key: 'of-the-model',
};

/** One system serves many sequences, one at a time, since they share its clock. */
export async function startRig() {
  const system = await startClockedSystem();
  const redis = new Redis(system.redis.url);
  onCleanUp(() => redis.disconnect());
  return { system, redis, receiver: await startReceiver() };
}

/** A new workspace for one sequence. Its requests wait in `inbox` until the run answers them. */
export async function openWorld({ system, redis, receiver }, policy) {
  const customer = await system.workspace({ policy: { ...policy, destinations: ['s3'] } });
  const admin = system.as(system.env.HOOKLINE_ADMIN_KEY, { 'workspace-id': customer.id });
  const unanswered = new Set();
  let unrecorded = 0;
  system.context.logger.info = ({ workspace_id: id }, message) => {
    if (message === 'attempt' && id === customer.id) unrecorded--;
  };
  const world = {
    admin,
    customer,
    /** The admin, in all workspaces. */
    operator: system.admin,
    clock: system.clock,
    inbox: [],
    onRequest: () => {},
    /** Timeouts go by real time, which the model does not know. So on a slow machine a run may show nothing. */
    hasTimedOut: false,
    /** What has happened, for the report of a failure. */
    story: [],
    note: (line) => void world.story.push(`     ${line}`),
    urlOf: (name) => `${receiver.url}/${customer.id}/${name}`,
    read: (path) => expectStatus(200, (/^\/(cancellations|erasures)/.test(path) ? system.admin : admin).get(path)),
    /** The worker logs an attempt once it has done all that the answer calls for. */
    answersRecorded: () => until(() => unrecorded <= 0),
    runJanitor: () => system.chores(...Object.keys(createDuties())),
    wakeDue: () => system.wakeDue(),
    flushRedis: () => redis.flushall(),
    async close(freezes) {
      await ok(system.admin.delete(`/workspaces/${customer.id}`));
      receiver.answer = 200;
      for (const request of unanswered) request.answer(200);
      for (const { path } of freezes) await system.admin.delete(path);
      await world.runJanitor();
    },
  };

  receiver.requests.length = 0;
  receiver.answer = ({ url, headers, json }, response) => {
    const [workspaceId, name] = url.split('/').slice(2);
    if (workspaceId !== customer.id) return 200;
    const request = {
      name,
      number: json.data.number,
      isOldShape: json.data.old === true,
      deliveryId: headers[`${name === BUCKET ? 'x-amz-meta-' : ''}hookline-delivery-id`],
      at: performance.now(),
      answer(status) {
        if (!unanswered.delete(request) || response.closed) return;
        unrecorded++;
        response.writeHead(status, { etag: '"1"' }).end();
      },
    };
    unanswered.add(request);
    response.once('close', () => {
      const seconds = (performance.now() - request.at) / 1000;
      if (!unanswered.has(request)) return;
      world.note(`event ${request.number} to ${name} is dropped after ${seconds.toFixed(1)} s`);
      world.hasTimedOut ||= seconds > policy.timeout_seconds - 2;
    });
    world.inbox.push(request);
    world.onRequest();
  };
  return world;
}

/** The body of an answer that must have one of these statuses. */
export async function expectStatus(statuses, answering) {
  const { status, text, body } = await answering;
  if (![statuses].flat().includes(status))
    throw new Broken('answer', `expected ${statuses}, and got ${status} ${text}`);
  return body;
}
