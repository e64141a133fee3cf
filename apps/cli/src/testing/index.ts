// `hookline/testing`, for an application's own tests.
import { randomBytes } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { Hookline } from '@hookline/client';
import { startReceiver, type ReceiveOptions, type Receiver } from './receiver.ts';
import { startThrowaway } from './throwaway.ts';

export type { ReceivedEvent, ReceiveOptions, Receiver } from './receiver.ts';

export interface StartOptions {
  /** Hookline's environment variables, such as `HOOKLINE_PRESET`. It reads none of this process's, and no `.env`. */
  settings?: Record<string, string>;
}

export interface TestHookline<Events extends object = object> {
  url: string;
  /** The admin key. */
  key: string;
  /** It has the admin key, so a call names its workspace. The workspace `demo` is there already. */
  client: Hookline<Events>;
  /** Registers an endpoint in this process, which gets the events that are published from then on. */
  receive: (options: ReceiveOptions) => Promise<Receiver<Events>>;
  /** Ends the servers, and deletes their data. The end of this process does that too. */
  stop: () => Promise<void>;
}

/** Starts a real Hookline, with a Postgres and a Redis of its own, on free ports. */
export async function startHookline<Events extends object = object>({ settings }: StartOptions = {}): Promise<
  TestHookline<Events>
> {
  const key = settings?.HOOKLINE_ADMIN_KEY ?? randomBytes(24).toString('hex');
  const throwaway = await startThrowaway({ ...settings, HOOKLINE_ADMIN_KEY: key });
  const client = new Hookline<Events>({ url: throwaway.url, key });
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  return {
    url: throwaway.url,
    key,
    client,
    receive: (options) => startReceiver<Events>(client, options, stopping.signal),
    async stop(): Promise<void> {
      stopping.abort(new Error('Hookline has been stopped.'));
      await throwaway.stop();
    },
  };
}
