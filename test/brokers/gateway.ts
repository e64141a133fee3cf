import { createServer } from 'node:http';
import { listenOnLoopback } from '../support/receiver.ts';

/** A request that is cut off on either side, as by a kill or the clean-up, just ends. */
export const serve = (answer) =>
  createServer((request, response) => void answer(request, response).catch(() => response.destroy()));

/** Stands before the API. Until `mend`, it passes each batch on and never answers. */
export async function startGateway(system) {
  let isMended = false;
  const server = serve(async (request, response) => {
    const { method, headers } = request;
    const body = method === 'POST' ? Buffer.concat(await request.toArray()) : undefined;
    const own = { authorization: headers.authorization, 'content-type': 'application/json' };
    const answer = await fetch(system.url + request.url, { method, body, headers: own });
    const text = await answer.text();
    if (!body || isMended) response.writeHead(answer.status, { 'content-type': 'application/json' }).end(text);
  });
  const mend = () => {
    isMended = true;
    server.closeAllConnections();
  };
  return { mend, url: `http://127.0.0.1:${await listenOnLoopback(server)}` };
}
