import type { Sql, Transaction } from '../database.ts';
import type { Email } from '../generated/client.ts';

export type EmailRow = Email;
type EmailProgress = Partial<Pick<EmailRow, 'nextAttemptAt' | 'failingSince' | 'lastError'>>;

export async function insertEmail(
  tx: Transaction,
  email: Omit<EmailRow, 'sentAt' | keyof EmailProgress>,
): Promise<void> {
  await tx.models((m) => m.email.create({ data: { ...email, nextAttemptAt: email.createdAt } }));
}

export function listWorkspacesWithDueEmails(sql: Sql, now: Date): Promise<{ workspaceKey: number }[]> {
  return sql.rows('SELECT DISTINCT workspace_key FROM emails WHERE next_attempt_at <= $1', [now]);
}

export function findDueEmail(sql: Sql, workspaceKey: number, now: Date): Promise<EmailRow | null> {
  return sql.models((m) =>
    m.email.findFirst({
      where: { workspaceKey, nextAttemptAt: { lte: now } },
      orderBy: [{ nextAttemptAt: 'asc' }, { id: 'asc' }],
    }),
  );
}

/** False if another janitor has moved it since `email` was read. */
export async function updateDueEmail(
  sql: Sql,
  email: Pick<EmailRow, 'id' | 'nextAttemptAt'>,
  data: EmailProgress,
): Promise<boolean> {
  const { count } = await sql.models((m) =>
    m.email.updateMany({
      where: { id: email.id, nextAttemptAt: email.nextAttemptAt },
      data,
    }),
  );
  return count > 0;
}

/** It was taken, or its mailbox was refused. Either counts towards the day's limit, so the row stays for a while. */
export async function endEmail(sql: Sql, id: string, now: Date): Promise<void> {
  await sql.models((m) => m.email.updateMany({ where: { id }, data: { nextAttemptAt: null, sentAt: now } }));
}

/** When the workspace's `nth` latest email went, if there is one. */
export async function nthLatestSentAt(sql: Sql, workspaceKey: number, nth: number): Promise<Date | undefined> {
  const email = await sql.models((m) =>
    m.email.findFirst({
      where: { workspaceKey, sentAt: { not: null } },
      orderBy: { sentAt: 'desc' },
      skip: nth - 1,
      select: { sentAt: true },
    }),
  );
  return email?.sentAt ?? undefined;
}

export async function deleteEmail(sql: Sql, id: string): Promise<void> {
  await sql.models((m) => m.email.deleteMany({ where: { id } }));
}

export interface UnsentEmails {
  waiting: number;
  failing: number;
  /** Of the email that began to fail last. */
  lastError: string | null;
  /** Whether the server has dealt with another email since that one began to fail. */
  othersGo: boolean;
}

export async function countUnsentEmails(sql: Sql): Promise<UnsentEmails> {
  const [counts] = await sql.rows<UnsentEmails>(
    `SELECT count(*) FILTER (WHERE failing_since IS NULL)::int AS waiting, count(failing_since)::int AS failing,
       (array_agg(last_error ORDER BY failing_since DESC NULLS LAST))[1] AS last_error,
       coalesce((SELECT max(sent_at) FROM emails) > max(failing_since), false) AS others_go
     FROM emails WHERE next_attempt_at IS NOT NULL`,
    [],
  );
  return counts as UnsentEmails;
}
