// Every connection to a Postgres is made here, so that all of them honour the whole URL.
import type { Socket } from 'node:net';
import type { ConnectionOptions } from 'node:tls';
import pg from 'pg';
import { trustSystemAuthorities } from './system-authorities.ts';
import type { DatabaseUrl } from './url.ts';

export const socketOf = (client: pg.ClientBase): Socket => (client as pg.Client).connection.stream as Socket;

/** The driver binds the channel if the server offers that, but would as gladly send an impostor the password. */
function requireChannelBinding({ connection }: pg.Client): void {
  let isBound = false;
  const refuse = (): void => {
    connection.removeAllListeners('readyForQuery');
    connection.stream.destroy(new Error('the server did not log in with channel binding'));
  };
  // These listeners run before the driver's own, which it adds when it connects.
  connection.on('authenticationCleartextPassword', refuse).on('authenticationMD5Password', refuse);
  connection.on('authenticationSASL', ({ mechanisms }: { mechanisms: string[] }) => {
    if (!mechanisms.includes('SCRAM-SHA-256-PLUS')) refuse();
  });
  connection.on('authenticationSASLFinal', () => (isBound = true));
  connection.on('authenticationOk', () => isBound || refuse());
}

export function clientClassFor(url: DatabaseUrl): typeof pg.Client {
  return class extends pg.Client {
    constructor(config?: string | pg.ClientConfig) {
      const fromUrl = {
        connectionString: url.connectionString,
        enableChannelBinding: url.channelBinding !== 'disable',
      };
      super({ application_name: 'hookline', ...(config as pg.ClientConfig), ...fromUrl });
      const tls = this.ssl as unknown as ConnectionOptions;
      if (url.systemAuthorities) tls.secureContext = trustSystemAuthorities(tls);
      if (url.channelBinding === 'require') requireChannelBinding(this);
      // A lost connection makes its queries reject. Without a listener, it would end the process.
      this.on('error', () => {});
    }
  };
}

export interface DriverPoolOptions extends pg.PoolConfig {
  /** A server that has said nothing for longer than any statement may run is given up, though the socket is open. */
  silenceMs: number;
  onSilence?: () => void;
}

/** Its clients send each statement at once, without waiting for the answers before it. */
export function openDriverPool(url: DatabaseUrl, { silenceMs, onSilence, ...config }: DriverPoolOptions): pg.Pool {
  const pool = new pg.Pool({ ...config, pipeline: true, Client: clientClassFor(url) });
  pool.on('connect', (client) =>
    socketOf(client).on('timeout', () => {
      onSilence?.();
      socketOf(client).destroy();
    }),
  );
  pool.on('acquire', (client) => socketOf(client).setTimeout(silenceMs));
  pool.on('release', (_error, client) => socketOf(client).setTimeout(0));
  // The pool drops an idle connection that breaks.
  return pool.on('error', () => {});
}

/** What `send` sends leaves in one write. */
export function inOneWrite<Result>(client: pg.ClientBase, send: () => Result): Result {
  socketOf(client).cork();
  try {
    return send();
  } finally {
    socketOf(client).uncork();
  }
}
