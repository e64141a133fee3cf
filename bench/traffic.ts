// Publishers and receivers. They share the machine with what is measured, so they do as little as they can.
import { randomBytes } from 'node:crypto';
import http from 'node:http';
import https from 'node:https';
import { setTimeout as pause } from 'node:timers/promises';
import { listenOnLoopback } from '../test/support/receiver.ts';
import { until } from '../test/support/until.ts';

export const PUBLISHERS = 64;
const agent = new http.Agent({ keepAlive: true, timeout: 4000 });

/** Random, so that Postgres cannot compress it away. */
export const filler = (bytes) => randomBytes(bytes).toString('base64').slice(0, bytes);
const FIELDS = JSON.stringify(Object.fromEntries(Array.from({ length: 20 }, (_, n) => [`field_${n}`, filler(36)])));

/** With 1 KB of data, which starts with the time of sending. */
export const newEvent = (fields = FIELDS) =>
  `{"type":"thing.happened","data":{"sent":${performance.now().toFixed(2)},"fields":${fields}}}`;
export const batchOf = (size, fields = undefined) => `{"events":[${Array(size).fill(newEvent(fields)).join()}]}`;

export function post({ url }, key, path, body) {
  return new Promise((resolve, reject) => {
    const headers = { authorization: `Bearer ${key}`, 'content-type': 'application/json' };
    const request = http.request(`${url}/api/v1${path}`, { method: 'POST', agent, headers }, (response) => {
      if (response.statusCode !== 202) reject(new Error(`Publishing answered ${response.statusCode}.`));
      response.on('end', resolve).resume();
    });
    request.on('error', reject).end(body);
  });
}

/** Runs `task(n)` for each n below `count`, that many at a time. */
export async function repeat(count, atOnce, task) {
  let next = 0;
  const runner = async () => {
    while (next < count) await task(next++);
  };
  await Promise.all(Array.from({ length: atOnce }, runner));
}

/**
 * Publishes by the clock, not waiting for answers, while `goesOn(seconds)`. `next` gives a key and an event. Gives how long
 * each answer took.
 */
export async function publishSteadily(
  target,
  perSecond,
  goesOn,
  next = (n) => [target.keys[n % target.keys.length], newEvent()],
) {
  const start = performance.now();
  const answers = [];
  for (let n = 0; goesOn(n / perSecond); n++) {
    await pause(start + (n * 1000) / perSecond - performance.now());
    const [sentAt, [key, event]] = [performance.now(), next(n)];
    answers.push(post(target, key, '/events', event).then(() => performance.now() - sentAt));
  }
  return Promise.all(answers);
}

/** Answers 200 after `sink.delayMs`, or never if that is `Infinity`. `latencies` has one entry for each arrival. */
export async function startSink({ delayMs = 0, tls = undefined, keepAliveTimeout = 60_000 } = {}) {
  function receive(request, response) {
    let sentAt;
    sink.mostOpen = Math.max(sink.mostOpen, ++sink.open);
    response.on('close', () => sink.open--);
    request.on('data', (chunk) => (sentAt ??= parseFloat(chunk.toString('latin1', 0, 256).split('"sent":')[1])));
    request.on('end', () => {
      sink.lastAt = performance.now();
      sink.latencies.push(sink.lastAt - sentAt);
      sink.paths.add(request.url);
      if (sink.answer) sink.answer(response, sentAt);
      else if (sink.delayMs === 0) response.end();
      else if (sink.delayMs < Infinity) setTimeout(() => response.end(), sink.delayMs);
    });
  }
  const server = (tls ? https : http).createServer({ ...tls, keepAliveTimeout }, receive);
  const port = await listenOnLoopback(server);
  const sink = {
    url: `${tls ? 'https' : 'http'}://127.0.0.1:${port}`,
    server,
    delayMs,
    /** Set it to a function of the response and the event's `sent`, to answer in another way. */
    answer: undefined,
    latencies: [],
    paths: new Set(),
    lastAt: 0,
    open: 0,
    mostOpen: 0,
    /** Waits for that many arrivals, and gives their latencies. The count then starts again. */
    async take(count) {
      await until(() => sink.latencies.length >= count, 600_000);
      return sink.latencies.splice(0);
    },
  };
  return sink;
}

/** Deliveries a second, from the first publish to the last arrival. */
export async function measureThroughput(target, deliveries, eventOf = newEvent) {
  const start = performance.now();
  await repeat(deliveries / target.fanOut, PUBLISHERS, (n) =>
    post(target, target.keys[n % target.keys.length], '/events', eventOf()),
  );
  await target.sink.take(deliveries);
  return (deliveries * 1000) / (target.sink.lastAt - start);
}
