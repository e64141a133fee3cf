// Links are kept as HTTP's sockets are: an attempt has one to itself, and leaves it for the next. So the gate's slots
// bound them, no message can fail another, and a timeout frees all that the attempt held by closing its link.
import { once } from 'node:events';
import { isIP, type Socket } from 'node:net';
import { connect, type SecureContext } from 'node:tls';
import { within } from '@hookline/runtime';
import { Connection, ownFaultIn } from '../../connection.ts';
import { countIdleMemory, forgetIdleMemory } from '../../idle-memory.ts';
import { ProxyUnavailableError } from '../../proxy.ts';
import { hostOf, isSecure, portOf, schemeOf } from '../../schemes.ts';
import type { Sender } from '../../sender.ts';
import { contextOf } from '../../tls-identity.ts';
import { Failure, refusal, type Address } from '../destination.ts';
import type { ServiceMessage } from '../service.ts';
import { UnreadableError } from './bytes.ts';
import { Link } from './link.ts';

export interface Errand<Result> {
  message: ServiceMessage;
  address: Address;
  /** The message's URL, or another broker of its cluster. */
  broker: URL;
  /** Logs in on a new link. */
  greet(link: Link): Promise<void>;
  work(link: Link): Promise<Result>;
}

const MAX_IDLE_LINKS = 1000;
const IDLE_MS = 30_000;
/** A busy link would otherwise stay with an address for ever, and with a password that has been revoked. */
const MAX_AGE_MS = 300_000;
/** A close that crossed our request on its way arrives within a round trip. */
const CROSSING_MS = 1000;

export class Links {
  /** By endpoint and broker. The latest is used first, so that those which are not needed grow old. */
  readonly #idle = new Map<string, Link[]>();
  /** The one that has been idle for longest is first. */
  readonly #resting = new Map<Link, { name: string; timer: NodeJS.Timeout }>();

  constructor(
    private readonly sender: Sender,
    private readonly protocol: string,
  ) {}

  /** Throws a `Failure` for whatever the broker does wrong. */
  async run<Result>(errand: Errand<Result>): Promise<Result> {
    const name = `${errand.address.name} ${errand.broker.host}`;
    const kept = this.#idle.get(name)?.at(-1);
    if (!kept) return this.#runOn(undefined, name, errand);
    const start = performance.now();
    this.#forget(kept);
    return this.#runOn(kept, name, errand).catch((failure: unknown) => {
      // A broker may close an idle link just as it is reused. That says nothing about its health.
      const broke = failure instanceof Failure && failure.error.code === 'connection';
      if (broke && performance.now() - start < CROSSING_MS) return this.#runOn(undefined, name, errand);
      throw failure;
    });
  }

  close(): void {
    for (const link of this.#resting.keys()) this.#drop(link);
  }

  async #runOn<Result>(kept: Link | undefined, name: string, errand: Errand<Result>): Promise<Result> {
    const { message, broker } = errand;
    const connection = new Connection(this.sender.route, broker, message);
    let link = kept;
    const steps = async (): Promise<{ result: Result }> => {
      if (!link) {
        const context = message.identity ? contextOf(message.identity) : this.sender.secureContext;
        const socket = await connection.connect();
        const opened = (link = new Link(isSecure(broker) ? startTls(connection, socket, broker, context) : socket));
        opened.socket.once('close', () => this.#forget(opened));
        if (isSecure(broker)) await once(opened.socket, 'secureConnect');
        await errand.greet(opened);
      }
      return { result: await errand.work(link) };
    };
    try {
      const done = await within(message.deadline - performance.now(), steps());
      if (!done) throw this.#explainTimeout(connection, link, message);
      this.#keep(name, link as Link);
      return done.result;
    } catch (error) {
      connection.giveUp();
      link?.close();
      throw this.#explain(error, connection, broker);
    }
  }

  #explainTimeout(connection: Connection, link: Link | undefined, { timeoutMs }: ServiceMessage): Error {
    if (connection.phase === 'proxy') return new ProxyUnavailableError('it did not accept a connection in time');
    return link?.excuse ? refusal(link.excuse) : new Failure(connection.explainTimeout(timeoutMs));
  }

  #explain(error: unknown, connection: Connection, broker: URL): unknown {
    if (error instanceof Failure) return error;
    if (error instanceof UnreadableError) {
      const message = `The answer of ${broker.host} could not be read as ${this.protocol}. Check that port ${portOf(broker)} is the one for ${schemeOf(broker)}://.`;
      return new Failure({ code: 'connection', message });
    }
    const { code = 'ERR_CONNECTION' } = error as NodeJS.ErrnoException;
    return ownFaultIn(code, error) ?? new Failure(connection.explain(code, error));
  }

  #keep(name: string, link: Link): void {
    if (!link.isReusable || performance.now() - link.openedAt > MAX_AGE_MS) return link.close();
    const [oldest] = this.#resting.keys();
    if (oldest && this.#resting.size >= MAX_IDLE_LINKS) this.#drop(oldest);
    link.rest();
    countIdleMemory(link.socket);
    this.#resting.set(link, { name, timer: setTimeout(() => this.#drop(link), IDLE_MS).unref() });
    this.#idle.set(name, [...(this.#idle.get(name) ?? []), link]);
  }

  #drop(link: Link): void {
    this.#forget(link);
    link.close();
  }

  #forget(link: Link): void {
    const resting = this.#resting.get(link);
    if (!resting) return;
    clearTimeout(resting.timer);
    this.#resting.delete(link);
    forgetIdleMemory(link.socket);
    const others = this.#idle.get(resting.name)?.filter((each) => each !== link) ?? [];
    if (others.length > 0) this.#idle.set(resting.name, others);
    else this.#idle.delete(resting.name);
  }
}

function startTls(connection: Connection, socket: Socket, broker: URL, secureContext: SecureContext): Socket {
  const host = hostOf(broker);
  const servername = isIP(host) ? undefined : host;
  return connection.startTls(socket, (wire) => connect({ socket: wire, host, servername, secureContext }));
}
