import { withDatabase } from '@hookline/core';
import { describeMailFailure, rehearseEmail } from '@hookline/core/notices';
import { countUnsentEmails } from '@hookline/db/reads';
import { within, type Settings } from '@hookline/runtime';
import { countOf } from '../terminal/print.ts';
import { check, hostOf, type CheckResult, type Finding } from './finding.ts';

const TIMEOUT_MS = 10_000;

async function mail(settings: Settings): Promise<CheckResult> {
  const { SMTP_URL: url, MAIL_FROM: from } = settings;
  if (!url) return ['warn', 'SMTP_URL is not set, so emails wait, for up to 7 days.'];
  try {
    const rehearsed = rehearseEmail(url, from).then(() => true);
    if (!(await within(TIMEOUT_MS, rehearsed))) throw new Error('no answer');
  } catch (error) {
    return ['fail', `Cannot send through ${hostOf(url)}: ${describeMailFailure(error)}. Check SMTP_URL and MAIL_FROM.`];
  }
  // Some servers refuse a sender only once they have the text, which only the janitor's tries show.
  // A fault of Postgres has a finding of its own.
  const unsent = await withDatabase(settings, countUnsentEmails).catch(() => undefined);
  if (!unsent?.failing) return ['ok', `Answers at ${hostOf(url)}, and accepts the sender.`];
  return [
    unsent.othersGo ? 'warn' : 'fail',
    `${countOf(unsent.failing, 'email')} could not be sent: ${unsent.lastError}. Check SMTP_URL and MAIL_FROM. The janitor tries again within 15 minutes.`,
  ];
}

export const checkMail = (settings: Settings): Promise<Finding> => check('SMTP', () => mail(settings));
