import { connect, createServer, type Socket } from 'node:net';
import { onCleanUp } from './clean-up.ts';
import { listenOnLoopback } from './receiver.ts';

/** Stands between Hookline and a server, like a network that can lose every packet. */
export async function startRelay(serverUrl) {
  const url = new URL(serverUrl);
  let port = Number(url.port);
  const cutters = new Set();
  let cut = false;
  // After a cut, nothing else would ever close these.
  const upstream = new Set<Socket>();
  onCleanUp(() => upstream.forEach((socket) => socket.destroy()));
  const relay = createServer({ noDelay: true }, (client) => {
    client.on('error', () => {});
    if (cut) return;
    const server = connect({ port, host: '127.0.0.1', noDelay: true }).on('error', () => {});
    upstream.add(server.on('close', () => upstream.delete(server)));
    const cutter = () => [client, server].forEach((socket) => socket.unpipe().removeListener('close', close).pause());
    const close = () => (cutters.delete(cutter), client.destroy(), server.destroy());
    cutters.add(cutter);
    client.on('close', close).pipe(server).on('close', close).pipe(client);
  });
  url.port = String(await listenOnLoopback(relay));
  return {
    url: url.href,
    /** Open connections go silent for good, and new ones until `mend`. Neither end is told. */
    cut() {
      cut = true;
      cutters.forEach((cutter) => cutter());
      cutters.clear();
    },
    mend: () => void (cut = false),
    /** New connections go to another server, as after a change in DNS. Open ones stay where they are. */
    pointAt: (otherUrl) => void (port = Number(new URL(otherUrl).port)),
  };
}
