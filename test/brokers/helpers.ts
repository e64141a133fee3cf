import http from 'node:http';
import { verify } from '@hookline/signing';
import { Redis } from 'ioredis';
import { listenOnLoopback } from '../support/receiver.ts';

/** No retry falls due during a test. */
export const POLICY = {
  destinations: ['sqs', 's3', 'eventbridge', 'rabbitmq', 'kafka'],
  retry_schedule: [3600],
  disable_on_410: true,
  timeout_seconds: 30,
  max_endpoints: 100,
};

let count = 0;

/** Makes an endpoint, and publishes one event for it alone. Gives the delivery after its first attempt. */
export async function sendOne(workspace, url, settings, { type = `thing.n${++count}`, data = {}, ...more } = {}) {
  const endpoint = await workspace.addEndpoint(url, { events: [type], ...settings });
  const event = { ...(await workspace.publish(type, data, more)), type };
  return { endpoint, event, delivery: await workspace.attempted(endpoint) };
}

/** The event, if its signature holds. */
export const verified = (body, headers, { secret }) => JSON.parse(verify(body, headers, { secret }).body);

/** `answer` gives a status and a body. */
export async function startHttpServer(answer) {
  const requests = [];
  const server = http.createServer(async (request, response) => {
    requests.push({ headers: request.headers, body: Buffer.concat(await request.toArray()).toString() });
    const [status, body] = await answer(requests.at(-1));
    response.writeHead(status).end(body);
  });
  return { url: `http://127.0.0.1:${await listenOnLoopback(server)}`, requests };
}

/** Looks in the processes' output, in every table and in every job. */
export async function expectNoTrace(system, secrets) {
  const texts = Object.values(system.processes).map((each) => each.output());
  for (const { name } of await system.sql("SELECT tablename AS name FROM pg_tables WHERE schemaname = 'public'"))
    texts.push(...(await system.sql(`SELECT t::text AS row FROM "${name}" t`)).map(({ row }) => row));
  const redis = new Redis(system.redis.url);
  for (const key of await redis.keys('*'))
    if ((await redis.type(key)) === 'hash') texts.push(JSON.stringify(await redis.hgetall(key).catch(() => '')));
  redis.disconnect();
  const forms = secrets.flatMap((secret) => [secret, Buffer.from(secret).toString('hex')]);
  expect(texts.filter((text) => forms.some((form) => text.includes(form)))).toEqual([]);
}
