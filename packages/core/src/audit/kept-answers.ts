import { createHash } from 'node:crypto';
import { ApiError } from '@hookline/contract';
import { statement, type KeptAnswer } from '@hookline/db';
import { addSeconds } from '@hookline/runtime';
import type { Context } from '../context.ts';
import { asOneChange, type ChangeContext } from './one-change.ts';

const KEPT_SECONDS = 86_400;

export interface Answer {
  status: number;
  /** JSON text. */
  text: string;
}

export interface RepeatableRequest {
  /** All that must be equal for two requests to be the same one, with the `Idempotency-Key`. */
  scope: unknown[];
  body: string;
}

const sha256 = (text: string): string => createHash('sha256').update(text).digest('base64');

const find = statement<{ id: string; now: Date }, { answer: string }>(
  'SELECT answer FROM kept_answers WHERE id = $id AND expires_at > $now',
);

// Gives no row if there is one already. It waits for a transaction that is about to keep one.
const keep = statement<KeptAnswer & { now: Date }>(
  `INSERT INTO kept_answers (id, answer, expires_at) VALUES ($id, $answer, $expiresAt)
   ON CONFLICT (id) DO UPDATE SET answer = $answer, expires_at = $expiresAt WHERE kept_answers.expires_at <= $now RETURNING 1`,
);

async function readKept({ db, clock, keyring }: Context, id: string, bodyHash: string): Promise<Answer | undefined> {
  const stored = await find.first(db, { id, now: clock.now() });
  if (stored === undefined) return undefined;
  const kept = JSON.parse(keyring.decrypt(stored.answer, id)) as Answer & { bodyHash: string };
  if (kept.bodyHash === bodyHash) return kept;
  throw new ApiError(
    'IDEMPOTENCY_CONFLICT',
    'Idempotency-Key: it was used for a request with another body. Use a new key for a new request.',
  );
}

/**
 * Makes the change, unless it has been made: then gives its first answer. Of two requests at once both start, and the
 * later one fails, either over what the first has changed or when it comes to keep its answer. It is rolled back, and
 * finds the first one's answer.
 */
export async function answerOnce(
  context: Context,
  request: RepeatableRequest,
  change: (context: ChangeContext) => Promise<Answer>,
): Promise<Answer> {
  const [id, bodyHash] = [sha256(JSON.stringify(request.scope)), sha256(request.body)];
  const kept = await readKept(context, id, bodyHash);
  if (kept) return kept;
  try {
    return await asOneChange(context, async (within) => {
      const answer = await change(within);
      const now = context.clock.now();
      const encrypted = context.keyring.encrypt(JSON.stringify({ ...answer, bodyHash }), id);
      const row = { id, answer: encrypted, expiresAt: addSeconds(now, KEPT_SECONDS) };
      if (await keep.first(within.db, { ...row, now })) return answer;
      throw new ApiError('UNAVAILABLE', 'A request with this Idempotency-Key has just ended. Try again.');
    });
  } catch (error) {
    const first = error instanceof ApiError && (await readKept(context, id, bodyHash));
    if (first) return first;
    throw error;
  }
}
