import { deleteOldFailures, eraseExpiredSecrets, statement, type Statement } from '@hookline/db';
import { addSeconds, NO_WORKSPACE, takeTurns, untilNone, type Steps } from '@hookline/runtime';
import type { Context } from '../context.ts';

const HOUR = 3600;
const DAY = 24 * HOUR;
const BATCH = 1000;

/** Deletes a batch of the table's rows `t`. */
const deleting = (table: string, where: string): Statement<{ before?: Date }, unknown> =>
  statement(
    `DELETE FROM ${table} WHERE ctid = ANY(ARRAY(SELECT ctid FROM ${table} t WHERE ${where} LIMIT ${BATCH})) RETURNING 1`,
  );

const noEventIsKept = (workspaceKey: string, after: string): string => `(
  SELECT sequence FROM events WHERE workspace_key = ${workspaceKey} AND sequence > ${after} AND sequence <= t.last_sequence
  ORDER BY sequence LIMIT 1
) IS NULL`;

const EXPIRING = {
  portalTokens: deleting('api_keys', 'expires_at < $before'),
  consoleSessions: deleting('console_sessions', 'expires_at < $before'),
  keptAnswers: deleting('kept_answers', 'expires_at < $before'),
  auditEntries: deleting('audit_entries', 'created_at < $before'),
  sentEmails: deleting('emails', 'sent_at < $before'),
  recoveries: deleting(
    'recoveries',
    "completed_at < $before AND NOT EXISTS (SELECT FROM owed WHERE recovery_id = t.id AND state = 'pending' OFFSET 0)",
  ),
  pastSubscriptions: deleting(
    'past_subscriptions',
    noEventIsKept('(SELECT workspace_key FROM endpoints WHERE id = t.endpoint_id)', '0'),
  ),
  usage: deleting('usage_days', 'day < $before::timestamptz::date'),
  // A cancellation's range says which events are cancelled, so it stays for as long as any of them is kept.
  withdrawnRanges: deleting(
    'withdrawn_ranges',
    `stage = 'done' AND ((SELECT kind FROM withdrawals WHERE id = t.withdrawal_id) = 'erasure'
                         OR ${noEventIsKept('t.workspace_key', 't.after_sequence')})`,
  ),
  withdrawals: deleting(
    'withdrawals',
    'advanced_at < $before AND NOT EXISTS (SELECT FROM withdrawn_ranges WHERE withdrawal_id = t.id)',
  ),
  minuteCounts: deleting('attempt_counts', 'step_seconds = 60 AND start < $before'),
  hourCounts: deleting('attempt_counts', 'step_seconds = 3600 AND start < $before'),
};

/** Removes replaced secrets, and the small records that have outlived their use. The kinds take turns. */
export function expire({ db, clock, policies, settings }: Context): Steps {
  const ages: Partial<Record<string, number>> = {
    // Its portal tokens go with a session, and live for a day at most.
    consoleSessions: DAY,
    auditEntries: settings.HOOKLINE_AUDIT_RETENTION_DAYS * DAY,
    sentEmails: 2 * DAY,
    recoveries: 30 * DAY,
    usage: 400 * DAY,
    withdrawals: 30 * DAY,
    minuteCounts: 3 * HOUR,
    hourCounts: 31 * DAY,
  } satisfies Partial<Record<keyof typeof EXPIRING, number>>;
  const kinds = [
    { id: 'secrets', batch: () => eraseExpiredSecrets(db, { now: clock.now(), limit: BATCH }) },
    { id: 'failures', batch: () => deleteOldFailures(db, { policies, now: clock.now(), limit: BATCH }) },
    ...Object.entries(EXPIRING).map(([id, remove]) => ({
      id,
      batch: () => remove(db, { before: addSeconds(clock.now(), -(ages[id] ?? 0)) }),
    })),
  ];
  return takeTurns(
    async () => kinds.map((kind) => ({ workspaceKey: NO_WORKSPACE, ...kind })),
    ({ batch }) => untilNone(batch),
  );
}
