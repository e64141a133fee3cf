import { errorMessage, SetupError } from '@hookline/runtime';
import { Outbox, type Row } from './outbox.ts';
import { eventOf } from './row-event.ts';
import type { Source } from './source.ts';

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

export function outboxSource(databaseUrl: string): Source<Row> {
  const outbox = new Outbox(databaseUrl);
  return {
    words: {
      server: 'postgres',
      unreadable: 'cannot read the outbox; check HOOKLINE_OUTBOX_URL',
      refused: 'rows were refused; their column `error` says why',
      gauge: { name: 'hookline_outbox_rows', help: 'Rows in the outbox. Absent while it cannot be read.' },
    },
    checkUsable: () => checkOutbox(outbox),
    workspacesAfter: (after, limit) => outbox.workspacesAfter(after, limit),
    oldest: (workspaces, limit) => outbox.oldestRows(workspaces, limit),
    eventOf,
    remove: (rows) => outbox.remove(rows),
    refuse: (refusals) => outbox.markRefused(refusals),
    count: () => outbox.count(),
    close: () => outbox.close(),
  };
}
