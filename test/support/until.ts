import { setTimeout as pause } from 'node:timers/promises';

/** Asks until the answer is truthy, and gives it. A costly question is asked less often, since it slows what is awaited. */
export async function until(condition, timeoutMs = 45_000) {
  const expiry = new Error(`This did not come true within ${timeoutMs} ms: ${condition}`);
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline;) {
    const askedAt = performance.now();
    const answer = await condition();
    if (answer) return answer;
    await pause(Math.min(Math.max(4 * (performance.now() - askedAt), 30), 150));
  }
  throw expiry;
}
