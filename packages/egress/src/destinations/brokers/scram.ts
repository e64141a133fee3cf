// The client's side of SCRAM (RFC 5802), without channel binding.
import { createHash, createHmac, pbkdf2, randomBytes } from 'node:crypto';
import { promisify } from 'node:util';
import { FairLimiter } from '@hookline/runtime';
import { refusal } from '../destination.ts';
import { UnreadableError } from './bytes.ts';

export interface ScramLogin {
  digest: 'sha256' | 'sha512';
  user: string;
  password: string;
  workspaceKey: number;
  /** From `performance.now()`. */
  deadline: number;
  nonce?: string;
}

/** Kafka's own bounds. The broker chooses the number, and we do the work. */
const [MIN_ITERATIONS, MAX_ITERATIONS] = [4096, 16_384];
/** Hashing a password takes one of Node's four threads for milliseconds, so workspaces take turns at one. */
const hashing = new FairLimiter({ total: 1, perOwner: 1 });

const attribute = (message: string, name: string): string | undefined =>
  message
    .split(',')
    .find((part) => part.startsWith(`${name}=`))
    ?.slice(2);

async function saltPassword(login: ScramLogin, salt: string, iterations: number): Promise<Buffer> {
  const { digest, password, workspaceKey, deadline } = login;
  const release = await hashing.acquire(workspaceKey, 1, deadline - performance.now());
  if (!release) throw refusal("There was no time to log in to Kafka. Lower the endpoint's max_concurrency.");
  const length = digest === 'sha256' ? 32 : 64;
  return promisify(pbkdf2)(password, Buffer.from(salt, 'base64'), iterations, length, digest).finally(release);
}

/** `say` sends one message to the server, and gives its answer. */
export async function logInByScram(login: ScramLogin, say: (message: string) => Promise<string>): Promise<void> {
  const { digest, user, nonce = randomBytes(18).toString('hex') } = login;
  const hmac = (key: Buffer, text: string): Buffer => createHmac(digest, key).update(text).digest();
  const first = `n=${user.replaceAll('=', '=3D').replaceAll(',', '=2C')},r=${nonce}`;
  const challenge = await say(`n,,${first}`);
  const [bothNonces, salt, count] = ['r', 's', 'i'].map((name) => attribute(challenge, name));
  const iterations = Number(count);
  if (!bothNonces?.startsWith(nonce) || !salt || !Number.isInteger(iterations)) throw new UnreadableError();
  if (iterations < MIN_ITERATIONS || iterations > MAX_ITERATIONS)
    throw refusal(
      `Kafka asks for ${iterations} SCRAM iterations. Give the user ${MIN_ITERATIONS} to ${MAX_ITERATIONS}.`,
    );

  const salted = await saltPassword(login, salt, iterations);
  const final = `c=biws,r=${bothNonces}`;
  const transcript = [first, challenge, final].join();
  const clientKey = hmac(salted, 'Client Key');
  const signature = hmac(createHash(digest).update(clientKey).digest(), transcript);
  const proof = Buffer.from(clientKey.map((byte, at) => byte ^ (signature[at] as number)));
  const verdict = await say(`${final},p=${proof.toString('base64')}`);
  if (attribute(verdict, 'v') !== hmac(hmac(salted, 'Server Key'), transcript).toString('base64'))
    throw refusal("The broker did not prove that it knows the password. Check the URL's host, user and password.");
}
