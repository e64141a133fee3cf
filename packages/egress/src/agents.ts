import http from 'node:http';
import https from 'node:https';
import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import type { SecureContext, TLSSocket } from 'node:tls';
import { LRUCache } from 'lru-cache';
import { countIdleMemory, forgetIdleMemory } from './idle-memory.ts';
import { contextOf, type TlsIdentity } from './tls-identity.ts';
import type { Handshake } from './tls-in-turns.ts';

/** Travels with a request, for when the agent has no socket to reuse. */
export interface Connector {
  readonly identity?: TlsIdentity;
  connect(): Promise<Socket>;
  startTls(socket: Socket, start: Handshake['start']): TLSSocket;
  onCertificateRequest(): void;
}

export type GuardedOptions = http.ClientRequestArgs & { connector?: Connector };
type Created = (error: Error | null, socket: Duplex) => void;

/** Node bounds the idle sockets of each host, but not of all hosts together. */
const MAX_IDLE_SOCKETS = 2000;
/** Many endpoints may share a host, which must still not push out the sockets of all others. */
const MAX_IDLE_SOCKETS_PER_HOST = 500;
/** A resumed handshake checks no certificate. Node would keep the sessions of only 100 origins. */
const MAX_SESSIONS = 10_000;
const idleSockets = new Set<Duplex>();

function forgetIdle(this: Duplex): void {
  idleSockets.delete(this.off('close', forgetIdle));
  forgetIdleMemory(this);
}

/** A busy socket would otherwise stay with an address for ever, though the name has moved to another. */
const MAX_AGE_MS = 60_000;
const oldSockets = new WeakSet<Duplex>();

function retireWhenOld(socket: Duplex): Duplex {
  function retire(): void {
    if (idleSockets.has(socket)) socket.destroy();
    else oldSockets.add(socket);
  }
  const timer = setTimeout(retire, MAX_AGE_MS).unref();
  return socket.once('close', () => clearTimeout(timer));
}

/** A closure in its place would keep the first request of each socket in memory. */
function ignore(): void {}

/** Node's agents take a socket through the callback when `createConnection` returns none. */
function handOver(
  connector: Connector | undefined,
  wrap: (socket: Socket) => Duplex,
  created: Created | undefined,
): undefined {
  connector
    ?.connect()
    // If a write fails after the answer has come, Node drops its own listener before the error, which would end the process.
    .then((socket) => wrap(socket).on('error', ignore))
    .then(
      (socket) => created?.(null, retireWhenOld(socket)),
      (error: Error) => created?.(error, undefined as never),
    );
}

/** An old socket is not kept. For any other, the one that has been idle for longest makes room. */
function limitIdleSockets<Agent extends http.Agent>(agent: Agent): Agent {
  const [keep, reuse] = [agent.keepSocketAlive.bind(agent), agent.reuseSocket.bind(agent)];
  agent.keepSocketAlive = (socket) => {
    if (oldSockets.has(socket)) return false;
    const [oldest] = idleSockets;
    if (oldest && idleSockets.size >= MAX_IDLE_SOCKETS) forgetIdle.call(oldest.destroy());
    idleSockets.add(socket.on('close', forgetIdle));
    countIdleMemory(socket);
    return keep(socket);
  };
  agent.reuseSocket = (socket, request) => {
    forgetIdle.call(socket);
    reuse(socket, request);
  };
  return agent;
}

class PlainAgent extends http.Agent {
  override createConnection(options: GuardedOptions, created?: Created): undefined {
    handOver(options.connector, (socket) => socket, created);
  }
}

class SecureAgent extends https.Agent {
  /** The names whose server asks for a client certificate. It does not ask again when a session is resumed. */
  readonly #asking = new LRUCache<string, true>({ max: 1000 });

  /** Node keeps idle sockets and TLS sessions by this name. */
  override getName(options: GuardedOptions = {}): string {
    return `${options.connector?.identity?.name ?? ''}:${super.getName(options)}`;
  }

  override createConnection(options: GuardedOptions, created?: Created): undefined {
    const { connector, ...rest } = options;
    if (!connector) return;
    const startTls = (socket: Socket): Duplex => {
      try {
        const own = connector.identity && { secureContext: contextOf(connector.identity) };
        const secure = connector.startTls(
          socket,
          (wire) => super.createConnection({ ...rest, ...own, socket: wire } as https.RequestOptions) as TLSSocket,
        );
        this.#watchForCertificateRequest(secure, options);
        return secure;
      } catch (error) {
        // A later Node may refuse a certificate that an earlier one took.
        socket.destroy();
        throw error;
      }
    };
    handOver(connector, startTls, created);
  }

  /**
   * Node has no event for that request. But a client has shared signature algorithms only once it has been asked, and
   * `keylog` comes after that point and before the server can refuse.
   */
  #watchForCertificateRequest(socket: TLSSocket, options: GuardedOptions): void {
    const name = this.getName(options);
    socket.on('keylog', () => {
      if (socket.getSharedSigalgs()?.length) this.#asking.set(name, true);
      else if (!socket.isSessionReused() || !this.#asking.get(name)) return;
      options.connector?.onCertificateRequest();
    });
  }
}

export interface Agents {
  'http:': http.Agent;
  'https:': https.Agent;
}

/** Agents that open no connection themselves, so every socket, reused or new, leads to a checked address. */
export function createAgents(keepAlive: boolean, secureContext: SecureContext): Agents {
  const options = { keepAlive, timeout: 30_000, maxFreeSockets: MAX_IDLE_SOCKETS_PER_HOST };
  return {
    'http:': limitIdleSockets(new PlainAgent(options)),
    'https:': limitIdleSockets(
      new SecureAgent({
        ...options,
        maxCachedSessions: MAX_SESSIONS,
        secureContext,
      }),
    ),
  };
}
