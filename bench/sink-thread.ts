import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { onCleanUp } from '../test/support/clean-up.ts';

const SERVER = `
  const { constants } = require('node:crypto');
  const { parentPort, workerData: { tls, count } } = require('node:worker_threads');
  const server = require('node:https').createServer({ ...tls, secureOptions: constants.SSL_OP_NO_TICKET }, (request, response) => {
    Atomics.add(count, 0, 1);
    request.resume().on('end', () => response.writeHead(200, { connection: 'close' }).end());
  });
  server.listen({ host: '127.0.0.1', port: 0, backlog: 4096 }, () => parentPort.postMessage(server.address().port));`;

/** A receiver that closes each connection and resumes no session. It has a thread, so that its handshakes delay no measurement. */
export async function startSinkInThread(tls) {
  const count = new Int32Array(new SharedArrayBuffer(4));
  const thread = new Worker(SERVER, { eval: true, execArgv: [], workerData: { tls, count } });
  onCleanUp(() => thread.terminate());
  const [port] = await once(thread, 'message');
  return { url: `https://127.0.0.1:${port}`, count: () => count[0] };
}
