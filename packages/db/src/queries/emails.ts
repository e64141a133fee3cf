import type { Sql } from '../database.ts';
import { statement } from '../statement.ts';

export interface UnsentEmails {
  waiting: number;
  failing: number;
  /** Of the email that began to fail last. */
  lastError: string | null;
  /** Whether the server has dealt with another email since that one began to fail. */
  othersGo: boolean;
}

const count = statement<object, UnsentEmails>(
  `SELECT count(*) FILTER (WHERE failing_since IS NULL) AS waiting, count(failing_since) AS failing,
     (array_agg(last_error ORDER BY failing_since DESC NULLS LAST))[1] AS last_error,
     coalesce((SELECT max(sent_at) FROM emails) > max(failing_since), false) AS others_go
   FROM emails WHERE next_attempt_at IS NOT NULL`,
);

export const countUnsentEmails = (sql: Sql): Promise<UnsentEmails> => count.first(sql, {}) as Promise<UnsentEmails>;
