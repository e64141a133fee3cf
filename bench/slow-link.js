// A thread that passes bytes on to a port on loopback, and back, after a delay each way.
import { connect, createServer } from 'node:net';
import { parentPort, workerData } from 'node:worker_threads';

const { port, delayMs } = workerData;
const later = (work) => (delayMs === 0 ? work() : setTimeout(() => work(), delayMs));

function pass(from, to) {
  from.on('data', (chunk) => later(() => to.write(chunk)));
  from.on('close', () => later(() => to.end())).on('error', () => {});
}

const link = createServer({ noDelay: true }, (client) => {
  const server = connect({ port, host: '127.0.0.1', noDelay: true });
  pass(client, server);
  pass(server, client);
});
link.listen(0, '127.0.0.1', () => parentPort.postMessage(link.address().port));
