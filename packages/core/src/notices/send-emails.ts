import { LIMITS } from '@hookline/contract';
import {
  deleteEmail,
  endEmail,
  findDueEmail,
  listWorkspacesWithDueEmails,
  nthLatestSentAt,
  updateDueEmail,
  type EmailRow,
} from '@hookline/db';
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

async function send({ settings }: Context, { id, recipient, subject, text, html }: EmailRow): Promise<void> {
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

async function recordFailure(context: Context, email: EmailRow, error: unknown): Promise<void> {
  const { db, logger, settings } = context;
  const now = context.clock.now();
  const cause = describeMailFailure(error);
  const facts = { email_id: email.id, to: email.recipient, cause };
  if (isMailboxRefusal(error)) {
    logger.error(facts, "the mail server refused an email's recipient; it will not be tried again");
    countEmail(context, 'refused');
    return endEmail(db, email.id, now);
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

async function giveUp(context: Context, { id, recipient, lastError }: EmailRow): Promise<void> {
  await deleteEmail(context.db, id);
  context.logger.error({ email_id: id, to: recipient, cause: lastError }, 'an email was given up after 7 days');
  countEmail(context, 'expired');
}

/** Gives whether it went. */
async function trySending(context: Context, email: EmailRow): Promise<boolean> {
  const { db } = context;
  const now = context.clock.now();
  if (email.failingSince && addSeconds(email.failingSince, GIVE_UP_SECONDS) <= now)
    return giveUp(context, email).then(() => false);
  const limitEnds = addSeconds(
    (await nthLatestSentAt(db, email.workspaceKey, LIMITS.emailsPerDay)) ?? new Date(0),
    DAY,
  );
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
  await endEmail(db, email.id, context.clock.now());
  return true;
}

async function* sendEmailsOf(context: Context, workspaceKey: number): Steps {
  // An email that is put off from here on is not due by this time, so the loop ends.
  const start = context.clock.now();
  for (;;) {
    const email = await findDueEmail(context.db, workspaceKey, start);
    if (!email) return;
    yield Number(await trySending(context, email));
  }
}

/** One email of each workspace in turn. */
export function sendEmails(context: Context): Steps {
  return takeTurns(
    () => listWorkspacesWithDueEmails(context.db, context.clock.now()),
    ({ workspaceKey }) => sendEmailsOf(context, workspaceKey),
  );
}
