import type { Socket } from 'node:net';
import type { TLSSocket } from 'node:tls';
import type { DeliveryError } from '@hookline/contract';
import type { Connector } from './agents.ts';
import { explainClientCertificate } from './client-certificate.ts';
import { dialFirst, GIVEN_UP, type Dial } from './dial.ts';
import type { AddressGuard } from './guard.ts';
import type { Origins, Target } from './origins.ts';
import { ProxyUnavailableError, TunnelRefusedError, type EgressProxy } from './proxy.ts';
import { isSecure, portOf, schemeOf } from './schemes.ts';
import type { TlsIdentity } from './tls-identity.ts';
import { startTls, type Handshake } from './tls-in-turns.ts';

export interface Route {
  guard: AddressGuard;
  dial: Dial;
  proxy: EgressProxy | undefined;
  origins: Origins;
}

/** A fault of our own, which says nothing about the endpoint. */
export function ownFaultIn(code: string, cause: unknown): Error | undefined {
  if (cause instanceof ProxyUnavailableError) return cause;
  const isOutOfFiles = code === 'EMFILE' || code === 'ENFILE';
  return isOutOfFiles ? new Error('The worker has run out of file descriptors. Raise its limit.') : undefined;
}

/** Opens one request's connection, and knows how far it got: that, not the error's text, says what failed. */
export class Connection implements Connector {
  /** A reused socket starts at the last. */
  phase: 'dns' | 'guard' | 'proxy' | 'connect' | 'tls' | 'request' = 'request';
  #abort: AbortController | undefined;
  #wasAsked = false;
  #isSecured = false;

  /** `url` is the target's own, or that of another broker in its cluster. */
  constructor(
    private readonly route: Route,
    private readonly url: URL,
    private readonly target: Target,
  ) {}

  get identity(): TlsIdentity | undefined {
    return this.target.identity;
  }

  async connect(): Promise<Socket> {
    const { url, route } = this;
    const secure = isSecure(url);
    this.#abort = new AbortController();
    this.phase = 'dns';
    const found = await route.guard.addressesOf(url, this.target.workspaceKey);
    this.phase = 'guard';
    const addresses = route.guard.permitted(url, found);
    if (addresses.length === 0) throw new Error('No address is permitted.');
    await route.origins.awaitConnecting(this.target);
    const direct = route.proxy?.bypassed(url.hostname, addresses) ?? addresses;
    const proxy = direct.length > 0 ? undefined : route.proxy;
    this.phase = proxy ? 'proxy' : 'connect';
    const dial = proxy?.dialer(() => this.#leave('proxy', 'connect')) ?? route.dial;
    const socket = await dialFirst(dial, proxy ? addresses : direct, portOf(url), this.#abort.signal);
    route.origins.opened(this.target, socket);
    this.phase = secure ? 'tls' : 'request';
    return socket;
  }

  startTls(socket: Socket, start: Handshake['start']): TLSSocket {
    const onEnd = (ms: number): void => this.route.origins.endedHandshake(this.target, ms);
    return startTls(socket, { workspaceKey: this.target.workspaceKey, start, onEnd }).once('secureConnect', () => {
      this.#isSecured = true;
      this.#leave('tls', 'request');
    });
  }

  onCertificateRequest(): void {
    this.#wasAsked = true;
  }

  giveUp(): void {
    this.#abort?.abort(GIVEN_UP);
    // The next try will probably get no further, so it should not book a handshake.
    if (this.phase !== 'tls' && this.phase !== 'request') this.route.origins.endedHandshake(this.target, 0);
  }

  /** A look-up that stalls is `dns` whether the resolver or the attempt is the first to run out of time. */
  explainTimeout(timeoutMs: number): DeliveryError {
    if (this.phase === 'dns') return this.explain('ETIMEOUT');
    return { code: 'timeout', message: `No answer came within ${timeoutMs / 1000} s.` };
  }

  /** Made from the error's code alone: its text can hold the URL, whose query may be a secret. */
  explain(code: string, cause?: unknown): DeliveryError {
    const { host, hostname } = this.url;
    if (cause instanceof TunnelRefusedError) {
      return cause.forbidden
        ? {
            code: 'host_not_allowed',
            message: `The egress proxy does not allow ${host} (it answered ${cause.status}).`,
          }
        : { code: 'connection', message: `No connection could be made to ${host} (${cause.message}).` };
    }
    const hasCertificate = this.identity?.cert !== undefined;
    const handshake = { hasCertificate, wasAsked: this.#wasAsked, hasEnded: this.#isSecured };
    const message = explainClientCertificate(host, code, handshake);
    if (message) return { code: 'tls', message };
    switch (this.phase) {
      case 'dns':
        return { code: 'dns', message: `The name ${hostname} could not be resolved (${code}).` };
      case 'guard':
        return {
          code: 'host_not_allowed',
          message: `${hostname} has no address that may be reached by ${schemeOf(this.url)}.`,
        };
      case 'tls':
        return { code: 'tls', message: `The TLS handshake with ${host} failed (${code}).` };
      case 'request':
        if (code.startsWith('HPE_'))
          return { code: 'connection', message: `The answer of ${host} could not be read as HTTP (${code}).` };
        return { code: 'connection', message: `The connection to ${host} broke before an answer came (${code}).` };
      default:
        return { code: 'connection', message: `No connection could be made to ${host} (${code}).` };
    }
  }

  #leave(from: Connection['phase'], to: Connection['phase']): void {
    if (this.phase === from) this.phase = to;
  }
}
