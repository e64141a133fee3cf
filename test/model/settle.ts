// After each step, lets Hookline work until it has sent all that it must, and its log agrees with the model.
import {
  compareFeed,
  compareMissing,
  comparePending,
  compareState,
  compareWithdrawals,
  hasExpired,
  mayBeDisabled,
} from './books.ts';
import { allDebts, nameOf } from './model.ts';
import { Broken, findUnsent, mayBeReconciled, mayBeRecovered, TRAVEL_MS } from './promises.ts';
import { pacersOf } from './recoveries.ts';
import { finish, noteFree, start } from './requests.ts';
import { BUCKET } from './world.ts';

const STATUS_OF = { quick: 200, failing: 500, gone: 410 };
/** The janitor runs only when it is waited for, so that other steps find its work half done. */
const JANITOR_AFTER_MS = 400;
/** After a loss of Redis the guarantees allow 30 s, and otherwise 10. */
const AFTER_FLUSH = 3;

async function originOf(model, world, debt, request) {
  if (debt.delivery && !debt.delivery.unsure) return debt.delivery.origin;
  if (!debt.delivery && !debt.unheard && mayBeRecovered(debt) !== mayBeReconciled(model, debt))
    return mayBeRecovered(debt) ? 'recover' : 'reconcile';
  return (await world.read(`/deliveries/${request.deliveryId}`)).origin;
}

/** Judges the requests that have arrived. */
export async function hear(model, world) {
  while (world.inbox.length > 0) {
    const request = world.inbox.shift();
    const debt = model.endpoints.find(({ name }) => name === request.name).debts[request.number];
    world.note(`${nameOf(debt)} is sent`);
    const first = debt.request;
    // A flush of Redis may repeat what was in flight. The repeat gets the same answer as the first.
    if (first?.deliveryId === request.deliveryId && first.at < model.flushedAt + TRAVEL_MS) {
      const { answer } = first;
      first.answer = (status) => [answer, request.answer].forEach((each) => each(status));
      continue;
    }
    const origin = await originOf(model, world, debt, request);
    request.isPaced = pacersOf(model, debt).length > 0;
    start(model, debt, request, origin);
    noteFree(model, request.at);
  }
}

export function answer(model, world, debt, status) {
  const at = performance.now();
  world.note(`${nameOf(debt)} is answered ${status}`);
  debt.request.answer(status);
  finish(model, debt, status === 410 && debt.endpoint.name === BUCKET ? 500 : status);
  debt.endpoint.changed = true;
  noteFree(model, at);
}

/** Gives whether there was any to answer. A `slow` receiver answers only when a step tells it to. */
function answerAll(model, world, alsoPaced) {
  const waiting = model.endpoints
    .filter(({ receiver }) => receiver !== 'slow')
    .flatMap(({ debts }) => debts.filter(({ request }) => request && (alsoPaced || !request.isPaced)));
  for (const debt of waiting) answer(model, world, debt, STATUS_OF[debt.endpoint.receiver]);
  return waiting.length > 0;
}

export async function runJanitor(model, world) {
  await world.runJanitor();
  model.janitorHasRun = true;
  model.isRedisLost = false;
}

/** Whether it is plain that waiting will not help. */
const hasWorkForJanitor = (model) =>
  model.isRedisLost ||
  model.withdrawals.length > 0 ||
  allDebts(model).some(({ endpoint, reconcileBy }) => endpoint.state === 'enabled' && reconcileBy <= model.now);

/** Of itself, the janitor may purge an event, or disable an endpoint. */
async function followJanitor(model, world) {
  await compareWithdrawals(model, world);
  for (const endpoint of model.endpoints.filter((each) => mayBeDisabled(model, each))) {
    const problem = await compareState(model, world, endpoint);
    if (problem) return problem;
  }
  if (model.events.some((event) => !event.purged && hasExpired(model, event))) return compareFeed(model, world);
}

async function findProblem(model, world, { awaitsPace, audits, leavesNothing }) {
  let problem;
  if (model.janitorHasRun && (problem = await followJanitor(model, world))) return problem;
  model.janitorHasRun = false;
  for (const endpoint of model.endpoints)
    if (endpoint.answeredGone && (problem = await compareState(model, world, endpoint))) return problem;
  if ((problem = findUnsent(model, awaitsPace))) return problem;
  const left = leavesNothing && allDebts(model).find(({ owed }) => owed);
  if (left) return new Broken('forgotten', `${nameOf(left)} is still owed after a recovery from oldest_at`);
  if (audits && (problem = (await compareWithdrawals(model, world)) ?? (await compareFeed(model, world))))
    return problem;
  for (const endpoint of model.endpoints) {
    if (audits) problem = await compareMissing(model, world, endpoint);
    else if (endpoint.changed) problem = await comparePending(model, world, endpoint);
    if (problem) return problem;
    endpoint.changed = false;
  }
  return findUnsent(model, awaitsPace);
}

function nextRequest(world, ms) {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, world.inbox.length > 0 ? 0 : ms);
    world.onRequest = () => (clearTimeout(timer), resolve());
  });
}

/**
 * A paced recovery goes on across steps: its requests stay in flight until the next one. With `awaitsPace` it runs as
 * far as it can. With `audits`, what is missing is checked too. With `leavesNothing`, all that is owed must arrive.
 */
export async function settle(model, world, wishes = {}) {
  const patienceMs = world.patienceMs * (model.flushedAt > performance.now() - 30_000 ? AFTER_FLUSH : 1);
  let progressAt = performance.now();
  let janitorAfterMs = JANITOR_AFTER_MS;
  let hasHurried = false;
  for (let isFirst = true; ; isFirst = false) {
    await hear(model, world);
    if (answerAll(model, world, isFirst || wishes.awaitsPace)) {
      progressAt = performance.now();
      janitorAfterMs = JANITOR_AFTER_MS;
      // Hookline needs a moment to record the answers, and asking before that only costs.
      await nextRequest(world, 8);
      continue;
    }
    const problem = await findProblem(model, world, wishes);
    noteFree(model, progressAt);
    if (world.inbox.length > 0 && performance.now() - progressAt < patienceMs) continue;
    if (!problem) return;
    const waitedMs = performance.now() - progressAt;
    if (waitedMs > patienceMs) throw problem;
    if (waitedMs < janitorAfterMs && (hasHurried || !hasWorkForJanitor(model))) await nextRequest(world, 5 + waitedMs);
    else {
      hasHurried = true;
      await runJanitor(model, world);
      janitorAfterMs = Math.max(waitedMs * 2, JANITOR_AFTER_MS);
    }
  }
}
