import { SMTPServer } from 'smtp-server';
import { onCleanUp } from './clean-up.ts';

/** Undoes quoted-printable and header folding. */
const decode = (raw) =>
  raw
    .replace(/=\r\n/g, '')
    .replace(/=([0-9A-F]{2})/g, (_, hex) => String.fromCharCode(parseInt(hex, 16)))
    .replace(/\r\n[ \t]/g, ' ');

/** `options` are those of `smtp-server`. */
export async function startMailServer(port = 0, options = {}) {
  const mails = [];
  const server = new SMTPServer({
    authOptional: true,
    disabledCommands: ['STARTTLS'],
    disableReverseLookup: true,
    closeTimeout: 100,
    async onData(stream, session, done) {
      // A client may hang up before the text has ended, as `doctor` does.
      const chunks = await stream.toArray().catch(() => undefined);
      if (!chunks) return;
      const text = decode(Buffer.concat(chunks).toString());
      mails.push({ to: session.envelope.rcptTo.map(({ address }) => address), text });
      done();
    },
    ...options,
  }).on('error', () => {});
  await new Promise((resolve) => server.listen(port, '127.0.0.1', resolve));
  onCleanUp(() => new Promise((resolve) => server.close(resolve)));
  return {
    url: `smtp://127.0.0.1:${server.server.address().port}`,
    mails,
    to: (address) => mails.filter(({ to }) => to.includes(address)),
  };
}
