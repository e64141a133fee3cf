import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startProcess } from './process.ts';
import { temporaryFolder } from './servers.ts';

const SERVER = `
  const server = require('node:https').createServer({ cert: process.env.CERT, key: process.env.KEY }, (request, response) =>
    request.resume().on('end', () => response.writeHead(204, { connection: 'close' }).end()));
  // A resumed session would get only one ticket.
  server.on('connection', () => server.setTicketKeys(require('node:crypto').randomBytes(48)));
  server.listen({ host: '127.0.0.1', port: 0, backlog: 4096 }, () => console.log(server.address().port));`;

/** Gives the port of a receiver that sends so many session tickets after each handshake. Node sets that only for a whole process. */
export async function startTicketSink({ cert, key }, tickets) {
  const config = join(temporaryFolder(), 'openssl.cnf');
  writeFileSync(config, `nodejs_conf=a\n[a]\nssl_conf=b\n[b]\nsystem_default=c\n[c]\nNumTickets=${tickets}\n`);
  const sink = startProcess(process.execPath, ['-e', SERVER], { env: { OPENSSL_CONF: config, CERT: cert, KEY: key } });
  return Number((await sink.printed(/^\d+$/m))[0]);
}
