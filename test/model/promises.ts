// Promises 2 to 6, which say when a request may start and when one must. Promise 1 is in books.ts.
import { allDebts, freezesOf, isCancelled, isOpen, nameOf } from './model.ts';
import { isAtWork, recoveriesOf } from './recoveries.ts';

export const PROMISES = {
  forgotten: 'Nothing owed is forgotten',
  twice: 'Nothing arrives twice without a reason',
  turn: 'A request in flight keeps its turn',
  stop: 'A stop holds',
  stuck: 'Nothing is stuck',
  pace: 'A pace holds in every second',
  answer: 'The API answers as the manual says',
};

export class Broken extends Error {
  constructor(promise, detail) {
    super(`${PROMISES[promise]}: ${detail}`);
    this.promise = promise;
  }
}

/** The longest that a request may take from the start of its attempt to the receiver, on a busy machine. */
export const TRAVEL_MS = 1000;
const FREEZE_MS = 2000;

const inFlight = (endpoint) => endpoint.debts.filter(({ request }) => request);
const ofSameKey = (debt) => debt.endpoint.debts.filter((other) => other !== debt && other.event.key === debt.event.key);

/** Redis counts the requests in flight, so a flush forgets those that it finds. */
export function hasRoom(model, endpoint, limit = endpoint.max_concurrency) {
  return inFlight(endpoint).filter(({ request }) => request.at > model.flushedAt + TRAVEL_MS).length < limit;
}

export const mayBeReconciled = (model, debt) => isOpen(debt) && debt.reconcileFrom <= model.now;
export const mayBeRecovered = (debt) => isOpen(debt) && debt.subscribedSinceRecovery && recoveriesOf(debt).length > 0;

function whyNoReason(model, debt) {
  const { delivery, event } = debt;
  if (event.erased) return ['stop', 'is erased'];
  if (isCancelled(debt) && !delivery?.despiteCancellation) return ['stop', 'is cancelled'];
  if (delivery)
    return delivery.dueFrom > model.now && recoveriesOf(debt).length === 0
      ? ['stop', 'has a retry that is not due, and no recovery covers it']
      : undefined;
  if (debt.arrived) return ['twice', 'has arrived before'];
  if (!mayBeRecovered(debt) && !mayBeReconciled(model, debt))
    return ['stop', 'has no pending delivery, and nothing is to make one'];
}

function whyNotItsTurn(debt, origin) {
  if (!debt.endpoint.ordered || !['publish', 'recover'].includes(origin)) return undefined;
  for (const other of ofSameKey(debt).filter(({ delivery }) => delivery?.origin === origin)) {
    if (other.request) return ['turn', `has the key of event ${other.event.number}, which is in flight`];
    if (origin === 'publish' && other.event.number < debt.event.number && !other.delivery.unsure)
      return ['turn', `has the key of the earlier event ${other.event.number}, which is pending`];
  }
}

/** Gives the promise that an attempt would break by starting now, and how. `origin` is that of its delivery, if known. */
export function whyNotStart(model, debt, origin = debt.delivery?.origin) {
  const { endpoint } = debt;
  const holds = (freeze) => Math.max(performance.now() - freeze.realAt, model.now - freeze.at) > FREEZE_MS;
  if (debt.request) return ['twice', 'is in flight already'];
  if (endpoint.state !== 'enabled') return ['stop', `goes to an endpoint that is ${endpoint.state}`];
  if (freezesOf(model, debt.event).some(holds)) return ['stop', 'is frozen'];
  if (!hasRoom(model, endpoint)) return ['turn', 'is above max_concurrency'];
  return whyNoReason(model, debt) ?? whyNotItsTurn(debt, origin);
}

function whyDue(model, debt, awaitsPace) {
  const { delivery, endpoint } = debt;
  if (delivery?.unsure) return undefined;
  const mayBePaced = endpoint.recoveries.some((recovery) => recovery.rate && isAtWork(recovery));
  const isNew = delivery && delivery.attempts === 0 && delivery.origin !== 'recover';
  if (mayBePaced && !awaitsPace && !isNew) return undefined;
  if (delivery?.dueBy <= model.now) return 'is due';
  if (recoveriesOf(debt).some(({ mustSend }) => mustSend.has(debt))) return 'is to be recovered';
  if (!delivery && debt.reconcileBy <= model.now) return 'is to be reconciled';
}

/** Only what is certain to be free counts as stuck, so anything of its key that could be ahead of it excuses it. */
function mayWaitForOrder(debt) {
  if (!debt.endpoint.ordered) return false;
  const isLive = debt.delivery?.origin === 'publish';
  return ofSameKey(debt).some((other) => {
    if (isLive)
      return other.delivery?.origin === 'publish' && (other.request || other.event.number < debt.event.number);
    return other.delivery
      ? other.delivery.origin !== 'publish'
      : mayBeRecovered(other) && other.event.number < debt.event.number;
  });
}

/** Gives something that must start now. A paced recovery takes real time, so it counts only with `awaitsPace`. */
export function findUnsent(model, awaitsPace) {
  for (const debt of allDebts(model)) {
    const { endpoint } = debt;
    if (debt.request || endpoint.state !== 'enabled' || endpoint.answeredGone) continue;
    const due = whyDue(model, debt, awaitsPace);
    if (!due || freezesOf(model, debt.event).length > 0 || mayWaitForOrder(debt)) continue;
    if (inFlight(endpoint).length < endpoint.max_concurrency)
      return new Broken('stuck', `${nameOf(debt)} ${due}, and nothing holds it back, but it is not sent`);
  }
}

/**
 * A request can be late but never early. So each is known to have started between the moment that let it go and its
 * arrival, and the starts that certainly lie within some time are counted. A slow machine cannot make that fail.
 */
export function checkPace(model, debt, request, { pacers, since }) {
  if (pacers.length === 0 || request.at < model.flushedAt + 1000 + TRAVEL_MS) return;
  const { paced } = debt.endpoint;
  paced.push({ pacers, earliest: Math.max(since, request.at - TRAVEL_MS) });
  for (const { earliest: from } of paced) {
    const started = paced.filter(({ earliest }) => earliest >= from);
    const rates = [...new Set(started.flatMap((start) => start.pacers))].map(({ rate }) => rate);
    const ms = Math.max(request.at - from, 0);
    if (started.length > rates.reduce((sum, rate) => sum + 2 + (rate * ms) / 1000, 0)) {
      const detail = `${started.length} requests to ${debt.endpoint.name} in ${Math.ceil(ms)} ms`;
      throw new Broken('pace', `${detail}, at ${rates.join(' and ')} a second`);
    }
  }
}
