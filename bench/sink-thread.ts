import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { onCleanUp } from '../test/support/clean-up.ts';

const SERVER = `
  const { constants } = require('node:crypto');
  const { parentPort, workerData: { tls, count, renegotiations } } = require('node:worker_threads');
  require('node:tls').CLIENT_RENEG_LIMIT = Infinity;
  const server = require('node:https').createServer({ ...tls, secureOptions: constants.SSL_OP_NO_TICKET }, (request, response) => {
    Atomics.add(count, 0, 1);
    const answer = (left) =>
      left > 0 ? request.socket.renegotiate({}, () => setImmediate(answer, left - 1)) : response.writeHead(200, { connection: 'close' }).end();
    request.resume().on('end', () => answer(renegotiations));
  });
  server.listen({ host: '127.0.0.1', port: 0, backlog: 4096 }, () => parentPort.postMessage(server.address().port));`;

/** A receiver that closes each connection and resumes no session. It has a thread, so that its handshakes delay no measurement. */
export async function startSinkInThread(tls, { renegotiations = 0 } = {}) {
  const count = new Int32Array(new SharedArrayBuffer(4));
  const thread = new Worker(SERVER, { eval: true, execArgv: [], workerData: { tls, count, renegotiations } });
  onCleanUp(() => thread.terminate());
  const [port] = await once(thread, 'message');
  return { url: `https://127.0.0.1:${port}`, count: () => count[0], stop: () => thread.terminate() };
}
