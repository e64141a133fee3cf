// What a bystander gets while another workspace's receivers give costly answers. Each export is a scenario of `npm run bench`.
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { onCleanUp } from '../../test/support/clean-up.ts';
import { reportBystander, startWithBystander } from '../bystander.ts';
import { report } from '../report.ts';
import { batchOf, post } from '../traffic.ts';

const listOf = (length, itemOf) => Array.from({ length }, (_, n) => itemOf(n));
const head = (status, headers = 'content-length: 0\r\n') => `HTTP/1.1 ${status}\r\nconnection: close\r\n${headers}\r\n`;

/** In a thread, so that it does not delay the bystander's own receiver. */
const RAW_SERVER = `
  const { parentPort, workerData: { answer, count } } = require('node:worker_threads');
  const bytes = Buffer.from(answer, 'latin1');
  const server = require('node:http').createServer((request) =>
    request.resume().on('end', () => (Atomics.add(count, 0, 1), request.socket.end(bytes))));
  server.listen({ host: '127.0.0.1', port: 0, backlog: 4096 }, () => parentPort.postMessage(server.address().port));`;

/** One workspace, whose 20 endpoints give these bytes as the answer to each of 500 events. */
const besideAnswers = (answer, fields) => async (servers) => {
  const target = await startWithBystander(servers);
  const count = new Int32Array(new SharedArrayBuffer(4));
  const thread = new Worker(RAW_SERVER, { eval: true, execArgv: [], workerData: { answer, count } });
  onCleanUp(() => thread.terminate());
  const [port] = await once(thread, 'message');
  const { key } = await target.addWorkspace(Array(20).fill(`http://127.0.0.1:${port}`), fields);
  await reportBystander(target, [], { meanwhile: () => post(target, key, '/events/batch', batchOf(500)) });
  report('their requests that arrived', count[0], '');
};

export const interimAnswers = besideAnswers('HTTP/1.1 102 Processing\r\n\r\n'.repeat(40_000) + head('200 OK'));

/** Node skips these before a status line, and counts them against no limit. */
export const blankLinesBeforeAnswers = besideAnswers('\n'.repeat(2 ** 22));

/** As a streaming encoder may send a body of 10 KB. */
export const answersInTinyChunks = besideAnswers(
  `${head('200 OK', 'transfer-encoding: chunked\r\n')}${'1\r\nx\r\n'.repeat(10_000)}0\r\n\r\n`,
);

/** Each header of a failure is searched for each part of the endpoint's own headers. */
export const answersWithManyHeaders = besideAnswers(
  head('500 No', listOf(990, (n) => `x-${n}: ${'a'.repeat(50)}\r\n`).join('')),
  { headers: { 'x-tokens': listOf(256, (n) => `aaaaaaaa${n}`).join(' ') } },
);
