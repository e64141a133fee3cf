import { HooklineError, type Hookline } from '@hookline/client';
import { errorMessage, SetupError, within } from '@hookline/runtime';
import type { Outbox } from './outbox.ts';

export interface RelayReadiness {
  status: 'ready' | 'unavailable';
  postgres: 'up' | 'down';
  api: 'up' | 'down';
}

const CHECK_MS = 3000;
const MAKE_TABLE = 'Make the table with the SQL that `hookline relay --print-sql` prints.';
/** By SQLSTATE: the faults that waiting will not mend. */
const FIXES: Record<string, string> = {
  '42P01': MAKE_TABLE,
  '3F000': MAKE_TABLE,
  '42703': 'Add the column, as the SQL that `hookline relay --print-sql` prints has it.',
  '42501': 'Grant this user SELECT, UPDATE and DELETE on hookline_outbox.',
  '3D000': "Check the database's name.",
  '28000': 'Check the user.',
  '28P01': 'Check the user and the password.',
};

/** A table that was written anew for an application's migration tool may have that tool's own types. */
async function checkTable(outbox: Outbox): Promise<void> {
  const unfit = await outbox.unfitColumn();
  if (unfit)
    throw new SetupError(
      `HOOKLINE_OUTBOX_URL: the column ${unfit.name} of hookline_outbox is ${unfit.found}. Make it ${unfit.expected}.`,
    );
  await outbox.check();
}

async function checkOutbox(outbox: Outbox): Promise<void> {
  await checkTable(outbox).catch((error: Error & { code?: string }) => {
    const fix = FIXES[error.code ?? ''];
    throw fix ? new SetupError(`HOOKLINE_OUTBOX_URL: ${errorMessage(error)}. ${fix}`) : error;
  });
  if (await outbox.hidesRows())
    throw new SetupError(
      'HOOKLINE_OUTBOX_URL: row-level security hides rows from this user. ' +
        'Run: CREATE POLICY relay ON hookline_outbox TO <user> USING (true)',
    );
}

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
export async function checkSetup(outbox: Outbox, client: Hookline): Promise<void> {
  for (const result of await Promise.allSettled([checkOutbox(outbox), checkKey(client)]))
    if (result.status === 'rejected' && result.reason instanceof SetupError) throw result.reason;
}

export async function checkReadiness(outbox: Outbox, client: Hookline): Promise<RelayReadiness> {
  const stateOf = async (check: Promise<void>): Promise<'up' | 'down'> =>
    (await within(
      CHECK_MS,
      check.then(() => true),
    ).catch(() => false))
      ? 'up'
      : 'down';
  const [postgres, api] = await Promise.all([stateOf(checkOutbox(outbox)), stateOf(checkKey(client))]);
  return { status: postgres === 'up' && api === 'up' ? 'ready' : 'unavailable', postgres, api };
}
