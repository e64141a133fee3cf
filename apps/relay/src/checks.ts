import { HooklineError, type Hookline } from '@hookline/client';
import { SetupError, within } from '@hookline/runtime';
import type { Source } from './source.ts';

type State = 'up' | 'down';
export type RelayReadiness = { status: 'ready' | 'unavailable'; api: State } & Partial<
  Record<Source['words']['server'], State>
>;

const CHECK_MS = 3000;

async function checkKey(client: Hookline): Promise<void> {
  const { scopes } = await client
    .request('GET /me', { signal: AbortSignal.timeout(CHECK_MS) })
    .catch((error: unknown) => {
      if (!(error instanceof HooklineError) || error.code !== 'UNAUTHORIZED') throw error;
      throw new SetupError('Hookline refuses the key. Check --key or HOOKLINE_KEY.');
    });
  if (!scopes.includes('publish')) throw new SetupError('This key may not publish. Check --key or HOOKLINE_KEY.');
}

/** Throws for a wrong setting. A server that is down is no reason to stop: the relay waits for it. */
export async function checkSetup(source: Source, client: Hookline): Promise<void> {
  for (const result of await Promise.allSettled([source.checkUsable(), checkKey(client)]))
    if (result.status === 'rejected' && result.reason instanceof SetupError) throw result.reason;
}

export async function checkReadiness(source: Source, client: Hookline): Promise<RelayReadiness> {
  const stateOf = async (check: Promise<void>): Promise<State> =>
    (await within(
      CHECK_MS,
      check.then(() => true),
    ).catch(() => false))
      ? 'up'
      : 'down';
  const [server, api] = await Promise.all([stateOf(source.checkUsable()), stateOf(checkKey(client))]);
  return { status: server === 'up' && api === 'up' ? 'ready' : 'unavailable', [source.words.server]: server, api };
}
