import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { isIP, isIPv6, type Socket } from 'node:net';
import { errorMessage } from '@hookline/runtime';
import { rangeMatcher } from './addresses.ts';
import type { Dial } from './dial.ts';
import { percentDecode } from './guard.ts';

/** The fault is ours and not the endpoint's, so it uses up no attempt. */
export class ProxyUnavailableError extends Error {
  constructor(cause: string) {
    super(`The egress proxy cannot be used (${cause}). Check HOOKLINE_EGRESS_PROXY_URL.`);
  }
}

/** The proxy was reached, and says that the endpoint was not. */
export class TunnelRefusedError extends Error {
  constructor(
    readonly status: number,
    /** The proxy's rules forbid the destination, which it therefore did not try. */
    readonly forbidden: boolean,
  ) {
    super(`the egress proxy answered ${status}`);
  }
}

/** Tinyproxy answers a wrong password with 401. Smokescreen refuses a destination with 407, and a header of its own. */
function refusalIn({ statusCode: status = 0, headers }: IncomingMessage): Error {
  if (status === 403 || (status === 407 && 'x-smokescreen-error' in headers))
    return new TunnelRefusedError(status, true);
  if (status === 401 || status === 407) return new ProxyUnavailableError(`it refused our credentials with ${status}`);
  return new TunnelRefusedError(status, false);
}

/** Tunnels to the address that was checked, never to a name: the proxy would resolve that anew. */
export class EgressProxy {
  readonly #url: URL;
  readonly #host: string;
  readonly #headers: Record<string, string> = {};
  readonly #directNames: string[];
  readonly #isDirectAddress: (address: string) => boolean;

  /** `direct` is `HOOKLINE_EGRESS_NO_PROXY`: ranges, names, and suffixes that start with a dot. */
  constructor(url: string, direct: readonly string[] = []) {
    this.#url = new URL(url);
    const { username, password, hostname } = this.#url;
    this.#host = hostname.replace(/^\[|\]$/g, '');
    if (username || password)
      this.#headers['proxy-authorization'] = `Basic ${percentDecode(`${username}:${password}`).toString('base64')}`;
    this.#url.username = this.#url.password = '';
    this.#directNames = direct.filter((entry) => !entry.includes('/'));
    this.#isDirectAddress = rangeMatcher(direct.filter((entry) => entry.includes('/')));
  }

  /** Those of a host's addresses that are reached without the proxy. */
  bypassed(hostname: string, addresses: string[]): string[] {
    const name = hostname.replace(/\.$/, '');
    const listed = this.#directNames.some((entry) =>
      entry.startsWith('.') ? name.endsWith(entry) : `.${name}`.endsWith(`.${entry}`),
    );
    return listed ? addresses : addresses.filter(this.#isDirectAddress);
  }

  /** `onReached` is called once the proxy itself has accepted the connection. */
  dialer(onReached: () => void): Dial {
    const secure = this.#url.protocol === 'https:';
    // Node would take the name for TLS from the Host header, which here holds the endpoint's address.
    const servername = isIP(this.#host) ? '' : this.#host;
    return (address, port, signal) =>
      new Promise((resolve, reject) => {
        const path = `${isIPv6(address) ? `[${address}]` : address}:${port}`;
        const options = {
          method: 'CONNECT',
          path,
          headers: { ...this.#headers, host: path },
          servername,
          agent: false,
        };
        const request = (secure ? https : http).request(this.#url, options);
        const abort = (): void => void request.destroy(new Error('no answer came in time'));
        signal.addEventListener('abort', abort);
        request.once('socket', (socket) => socket.once(secure ? 'secureConnect' : 'connect', onReached));
        // A proxy that cannot reach the endpoint says so. One that hangs up, as a balancer with no backend does, is down.
        request.on('error', (error) => reject(new ProxyUnavailableError(errorMessage(error))));
        request.once('connect', (answer, socket: Socket) => {
          signal.removeEventListener('abort', abort);
          // Any 2xx opens the tunnel (RFC 9110, section 9.3.6).
          if (Math.floor((answer.statusCode ?? 0) / 100) === 2) return resolve(socket);
          socket.destroy();
          reject(refusalIn(answer));
        });
        request.end();
      });
  }

  /** Asks for a tunnel to the proxy itself, which tries the credentials and troubles no other host. */
  async probe(signal: AbortSignal): Promise<void> {
    const port = Number(this.#url.port || (this.#url.protocol === 'https:' ? 443 : 80));
    (await this.dialer(() => {})(this.#host, port, signal)).destroy();
  }
}
