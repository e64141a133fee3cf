import { Readable } from 'node:stream';
import { errorMessage } from '@hookline/runtime';
import { createTransport, type Transporter } from 'nodemailer';

const TIMEOUTS = { connectionTimeout: 10_000, greetingTimeout: 10_000, socketTimeout: 20_000, dnsTimeout: 10_000 };
const THIS_HOST = new Set(['localhost', '127.0.0.1', '[::1]']);
/** With these options, nodemailer connects to another host than the URL's. */
const REROUTING = ['service', 'proxy'];

/** RFC 3463: the mailbox or its domain does not exist, is misspelt, has moved, is disabled or is full. */
const MAILBOX_STATUS = /^5\.(1\.(1|2|3|6|10)|2\.[12])$/;
const MAILBOX_WORDS =
  /(unknown|no such|invalid) (user|mailbox|recipient)|(user|mailbox|recipient) (is )?(unknown|not found|unavailable|disabled|full|does not exist)/i;

interface SmtpError {
  code?: string;
  command?: string;
  response?: string;
}

export function connectToMailServer(smtpUrl: string): Transporter {
  // What the URL's query says wins over any option beside it, so the options go there.
  const url = new URL(smtpUrl);
  const { searchParams: options } = url;
  for (const [name, ms] of Object.entries(TIMEOUTS)) if (!options.has(name)) options.set(name, String(ms));
  const staysHere = THIS_HOST.has(url.hostname.toLowerCase()) && !REROUTING.some((name) => options.has(name));
  // Otherwise nodemailer logs in without TLS when the server, or anyone between, offers no STARTTLS.
  if ((url.username || url.password) && !staysHere) options.set('requireTLS', 'true');
  return createTransport(url.href);
}

/**
 * Whether the answer says that the recipient's own mailbox is at fault. Its number does not tell: Postfix refuses a
 * sender, or a client that may not relay, at `RCPT TO` too. The operator can mend those, so doubt keeps the email.
 */
export function isMailboxRefusal(error: unknown): boolean {
  const { command, response = '' } = Object(error) as SmtpError;
  const words = response.replace(/\S+@\S+/g, '');
  if (command !== 'RCPT TO' || !response.startsWith('5') || /sender|\bfrom\b.{0,2}address/i.test(words)) return false;
  const status = /^\d{3}[ -]#?(5\.\d+\.\d+)/.exec(response)?.[1] ?? '';
  return MAILBOX_STATUS.test(status) || (!status.startsWith('5.7.') && MAILBOX_WORDS.test(words));
}

export function describeMailFailure(error: unknown): string {
  const { code, command } = Object(error) as SmtpError;
  const message = errorMessage(error)
    .replace(/\p{Cc}+/gu, ' ')
    .slice(0, 500);
  return code === 'ETLS' && command === 'STARTTLS'
    ? `the server does not offer STARTTLS, so it got no login; use smtps://, or a port that offers it (${message})`
    : message;
}

/** Logs in and offers an email from `from` to itself, but hangs up before its text. Throws the server's refusal. */
export async function rehearseEmail(smtpUrl: string, from: string): Promise<void> {
  let wasAskedForText = false;
  const text = new Readable({
    read(): void {
      wasAskedForText = true;
      this.destroy(new Error('The rehearsal is over.'));
    },
  });
  const transporter = connectToMailServer(smtpUrl).use('stream', ({ message }, done) => {
    message.processFunc(() => text);
    done();
  });
  await transporter.sendMail({ from, to: from }).catch((error: unknown) => {
    // A sender need not have a mailbox.
    if (!wasAskedForText && !isMailboxRefusal(error)) throw error;
  });
}
