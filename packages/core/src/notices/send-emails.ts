import { LIMITS } from '@hookline/contract';
import { statement, type Email, type Sql } from '@hookline/db';
import { addSeconds, takeTurns, type Steps } from '@hookline/runtime';
import type { Context } from '../context.ts';
import { countEmail } from './email-metrics.ts';
import { connectToMailServer, describeMailFailure, isMailboxRefusal } from './mail-server.ts';

const DAY = 86_400;
/** No other janitor takes an email for this long, which is more than a send can last. */
const CLAIM_SECONDS = 120;
const MAX_RETRY_SECONDS = 900;
/** From the first failure, so that a wait for the day's limit or for a janitor uses up none of it. */
const GIVE_UP_SECONDS = 7 * DAY;

const listWorkspaces = statement<{ now: Date }, { workspaceKey: number }>(
  'SELECT DISTINCT workspace_key FROM emails WHERE next_attempt_at <= $now',
);

const findDue = statement<{ workspaceKey: number; now: Date }, Email>(
  'SELECT * FROM emails WHERE workspace_key = $workspaceKey AND next_attempt_at <= $now ORDER BY next_attempt_at, id LIMIT 1',
);

// The email from which the day's limit counts, if so many have gone.
const findFirstOfLimit = statement<{ workspaceKey: number }, { sentAt: Date }>(
  `SELECT sent_at FROM emails WHERE workspace_key = $workspaceKey AND sent_at IS NOT NULL
   ORDER BY sent_at DESC OFFSET ${LIMITS.emailsPerDay - 1} LIMIT 1`,
);

// It was taken, or its mailbox was refused. Either counts towards the day's limit, so the row stays for a while.
const end = statement<{ id: string; now: Date }>(
  'UPDATE emails SET next_attempt_at = NULL, sent_at = $now WHERE id = $id',
);

/** False if another janitor has moved it since it was read. */
async function updateDueEmail(sql: Sql, { id, nextAttemptAt }: Email, data: Partial<Email>): Promise<boolean> {
  return (await sql.models((m) => m.email.updateMany({ where: { id, nextAttemptAt }, data }))).count > 0;
}

async function send({ settings }: Context, { id, recipient, subject, text, html }: Email): Promise<void> {
  if (!settings.SMTP_URL) throw new Error('SMTP_URL is not set');
  const messageId = `<${id}@${/@([\w.-]+)>?$/.exec(settings.MAIL_FROM)?.[1] ?? 'localhost'}>`;
  await connectToMailServer(settings.SMTP_URL).sendMail({
    from: settings.MAIL_FROM,
    to: { name: '', address: recipient },
    subject,
    text,
    html,
    messageId,
    headers: { 'Auto-Submitted': 'auto-generated' },
  });
}

async function recordFailure(context: Context, email: Email, error: unknown): Promise<void> {
  const { db, logger, settings } = context;
  const now = context.clock.now();
  const cause = describeMailFailure(error);
  const facts = { email_id: email.id, to: email.recipient, cause };
  if (isMailboxRefusal(error)) {
    logger.error(facts, "the mail server refused an email's recipient; it will not be tried again");
    countEmail(context, 'refused');
    await end(db, { id: email.id, now });
    return;
  }
  const message = 'an email was not sent; it will be tried again';
  if (settings.SMTP_URL) logger.warn(facts, message);
  // In a trial, the log is the only place to read it.
  else if (!email.failingSince) logger.warn({ ...facts, subject: email.subject, text: email.text }, message);
  countEmail(context, 'put_off');
  const failingSince = email.failingSince ?? now;
  const failingSeconds = (now.getTime() - failingSince.getTime()) / 1000;
  const nextAttemptAt = addSeconds(now, Math.min(1 + failingSeconds / 4, MAX_RETRY_SECONDS));
  await updateDueEmail(db, email, { nextAttemptAt, failingSince, lastError: cause });
}

async function giveUp(context: Context, { id, recipient, lastError }: Email): Promise<void> {
  await context.db.models((m) => m.email.deleteMany({ where: { id } }));
  context.logger.error({ email_id: id, to: recipient, cause: lastError }, 'an email was given up after 7 days');
  countEmail(context, 'expired');
}

/** Gives whether it went. */
async function trySending(context: Context, email: Email): Promise<boolean> {
  const { db } = context;
  const now = context.clock.now();
  if (email.failingSince && addSeconds(email.failingSince, GIVE_UP_SECONDS) <= now)
    return giveUp(context, email).then(() => false);
  const limitEnds = addSeconds((await findFirstOfLimit.first(db, email))?.sentAt ?? new Date(0), DAY);
  if (limitEnds > now) return updateDueEmail(db, email, { nextAttemptAt: limitEnds }).then(() => false);

  const claim = { nextAttemptAt: addSeconds(now, CLAIM_SECONDS) };
  if (!(await updateDueEmail(db, email, claim))) return false;
  try {
    await send(context, email);
  } catch (error) {
    await recordFailure(context, { ...email, ...claim }, error);
    return false;
  }
  countEmail(context, 'sent');
  await end(db, { id: email.id, now: context.clock.now() });
  return true;
}

async function* sendEmailsOf(context: Context, workspaceKey: number): Steps {
  // An email that is put off from here on is not due by this time, so the loop ends.
  const start = context.clock.now();
  for (;;) {
    const email = await findDue.first(context.db, { workspaceKey, now: start });
    if (!email) return;
    yield Number(await trySending(context, email));
  }
}

/** One email of each workspace in turn. */
export function sendEmails(context: Context): Steps {
  return takeTurns(
    () => listWorkspaces(context.db, { now: context.clock.now() }),
    ({ workspaceKey }) => sendEmailsOf(context, workspaceKey),
  );
}
