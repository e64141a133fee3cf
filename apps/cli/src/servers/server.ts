import { spawn, type ChildProcess, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, openSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { SetupError } from '@hookline/runtime';
import { identityOf } from '../local/processes.ts';

export interface ServerOptions {
  folder: string;
  password: string;
  /** The server's own settings, over ours. */
  settings?: Record<string, string>;
}

export interface ServerPlan {
  name: string;
  url: string;
  folder: string;
  path: string;
  args: string[];
  options: SpawnOptions;
  /** Becomes its descriptor 3. */
  extraFd?: number;
  beforeStart?: () => void;
  /** In its log if it has given up on a start that will work in a moment. */
  busyLine?: RegExp;
  /** In its log once it takes connections. */
  readyLine: RegExp;
}

const POLL_MS = 25;

/** A Postgres or Redis of our own, on loopback and behind a password. Both shut down cleanly on SIGINT. */
export class PrivateServer {
  readonly name: string;
  readonly url: string;
  onCrash: (() => void) | undefined;
  readonly #plan: ServerPlan;
  #child: ChildProcess | undefined;

  constructor(plan: ServerPlan) {
    this.#plan = plan;
    this.name = plan.name;
    this.url = plan.url;
  }

  get pid(): number | undefined {
    return this.#child?.pid;
  }

  async start(triesLeft: number = 100): Promise<void> {
    const { folder, path, args, options, extraFd, beforeStart, readyLine, busyLine } = this.#plan;
    await this.#stopLeftover();
    beforeStart?.();
    const logPath = `${folder}.log`;
    const log = openSync(logPath, 'a', 0o600);
    const logStart = statSync(logPath).size;
    // In a process group of its own, so that Ctrl-C reaches it only after Hookline has recorded its work.
    const child = spawn(path, args, { ...options, detached: true, stdio: ['ignore', log, log, extraFd ?? 'ignore'] });
    closeSync(log);
    await once(child, 'spawn');
    this.#child = child;
    writeFileSync(`${folder}.pid`, `${child.pid}\n${identityOf(child.pid ?? 0)}\n`);
    // Even a `kill -9` of this process closes the pipe, and so stops the server.
    const lifeline = spawn('/bin/sh', ['-c', `read _; kill -INT ${child.pid}`], {
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    let ready = false;
    child.once('exit', () => {
      lifeline.kill('SIGKILL');
      if (this.#child !== child) return;
      this.#child = undefined;
      if (ready) this.onCrash?.();
    });

    while (!ready) {
      await sleep(POLL_MS);
      const said = readFileSync(logPath).subarray(logStart).toString();
      if (this.#child !== child && triesLeft > 0 && busyLine?.test(said))
        return sleep(200).then(() => this.start(triesLeft - 1));
      if (this.#child !== child)
        throw new SetupError(
          `The private ${this.name} did not start. Its log, ${logPath}, ends:\n${said.slice(-1500)}`,
        );
      ready = readyLine.test(said);
    }
  }

  async stop(signal: NodeJS.Signals = 'SIGINT'): Promise<void> {
    const child = this.#child;
    this.#child = undefined;
    if (child?.kill(signal)) await once(child, 'exit');
  }

  /** The server of a killed `start` may still be shutting down. */
  async #stopLeftover(): Promise<void> {
    const path = `${this.#plan.folder}.pid`;
    const [pid, identity] = existsSync(path) ? readFileSync(path, 'utf8').split('\n') : [];
    const isRunning = (): boolean => Boolean(identity) && identityOf(Number(pid)) === identity;
    // A second SIGINT would make Redis exit without saving.
    for (let waited = 0; isRunning(); waited += POLL_MS) {
      if (waited === 3000) process.kill(Number(pid), 'SIGINT');
      await sleep(POLL_MS);
    }
  }
}
