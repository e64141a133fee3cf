import { makeCertificate } from '../support/certificate.ts';
import { startMailServer } from '../support/mail-server.ts';
import { runHookline } from '../support/process.ts';
import { startReceiver } from '../support/receiver.ts';
import { prepareSystem } from '../support/system.ts';
import { until } from '../support/until.ts';

const { path, cert, key } = makeCertificate();
const system = await prepareSystem({ NODE_EXTRA_CA_CERTS: path });

/** Gives what `doctor` finds, and the logins and emails that the server got. */
async function doctorOn(options, urlFor = (port) => `smtp://127.0.0.1:${port}`) {
  const logins = [];
  const onAuth = ({ username }, { secure, servername }, done) => {
    logins.push({ secure, servername });
    done(null, { user: username });
  };
  const { url, mails } = await startMailServer(0, { cert, key, onAuth, allowInsecureAuth: true, ...options });
  const smtpUrl = urlFor(new URL(url).port);
  const { stdout } = await runHookline(['doctor', '--json'], { env: { ...system.env, SMTP_URL: smtpUrl } });
  return { ...JSON.parse(/^.*"check":"SMTP".*$/m.exec(stdout)[0]), logins, mails, smtpUrl };
}

const refusal = (responseCode, words) => Object.assign(new Error(words), { responseCode });
// Only the usual names of this machine are exempt, and this spelling of 127.0.0.1 is not among them.
const elsewhere = (port) => `smtp://me:secret@[::ffff:127.0.0.1]:${port}`;

test.each([
  ['smtps', { secure: true }],
  ['smtp', { disabledCommands: [] }],
])('%s:// tells the mail server its name, and logs in under TLS', async (scheme, options) => {
  expect(await doctorOn(options, (port) => `${scheme}://me:secret@localhost:${port}`)).toMatchObject({
    status: 'ok',
    logins: [{ secure: true, servername: 'localhost' }],
  });
});

test('with ?requireTLS=true, a server without STARTTLS gets no password', async () => {
  expect(await doctorOn({}, (port) => `smtp://me:secret@localhost:${port}?requireTLS=true`)).toMatchObject({
    status: 'fail',
    logins: [],
  });
});

test('a server on this machine gets the login without TLS, and no email from doctor', async () => {
  const found = await doctorOn({}, (port) => `smtp://me:secret@127.0.0.1:${port}`);
  expect(found).toMatchObject({ status: 'ok', logins: [{ secure: false }], mails: [] });
});

test.each(['', '?requireTLS=false&ignoreTLS=true'])('another host without STARTTLS gets no login%s', async (query) => {
  const found = await doctorOn({}, (port) => elsewhere(port) + query);
  expect(found).toMatchObject({ status: 'fail', detail: expect.stringContaining('not offer STARTTLS'), logins: [] });
});

test.each([
  ['onMailFrom', 550, 'Unknown domain', 'fail'],
  ['onRcptTo', 553, 'Sender address rejected', 'fail'],
  ['onRcptTo', 550, '5.1.1 User unknown', 'ok'],
])('when %s answers %i %s, doctor says %s', async (step, code, words, status) => {
  const found = await doctorOn({ [step]: (_address, _session, done) => done(refusal(code, words)) });
  expect([found.status, found.detail.includes(words)]).toEqual([status, status === 'fail']);
});

test('an email waits through a server without STARTTLS and a refusal after DATA, and then goes', async () => {
  await Promise.all([system.run('api'), system.run('worker')]);
  const policy = { retry_schedule: [], alert_after_failures: 1 };
  const workspace = await system.workspace({ contact_email: 'owner@example.com', policy });
  await workspace.addEndpoint(await startReceiver(500));
  const plain = await doctorOn({}, elsewhere);
  let janitor = await system.run('janitor', { SMTP_URL: plain.smtpUrl });
  await workspace.publish();
  await janitor.printed(/does not offer STARTTLS/);
  await janitor.stop();
  expect([plain.logins, plain.mails]).toEqual([[], []]);

  const onData = (stream, _session, done) => stream.resume().on('end', () => done(refusal(550, 'Unverified sender')));
  janitor = await system.run('janitor', { SMTP_URL: (await startMailServer(0, { onData })).url });
  await janitor.printed(/Unverified sender/);
  await janitor.stop();
  expect(await doctorOn({ onData })).toMatchObject({
    status: 'fail',
    detail: expect.stringMatching(/^1 email could not be sent.*Unverified sender/),
  });

  const mended = await startMailServer();
  janitor = await system.run('janitor', { SMTP_URL: mended.url });
  await until(() => mended.to('owner@example.com').length === 1);
  await janitor.stop();
  expect((await doctorOn({})).status).toBe('ok');
});
