// What a request, and the answer to it, do to the model.
//
// An attempt starts a moment before its request arrives, and a command may fall in between. So before each command
// the model notes what could have started `unheard`, and for a short while judges such a request by that note.
import { addDelivery, allDebts, excuse, failDelivery, freezesOf, getsOldShape, isCancelled, nameOf } from './model.ts';
import { Broken, checkPace, hasRoom, TRAVEL_MS, whyNotStart } from './promises.ts';
import { pacersOf } from './recoveries.ts';

const JITTER = 1.1;

const isFree = (model, debt) => !whyNotStart(model, debt) && freezesOf(model, debt.event).length === 0;

/** Notes since when each debt has been free to start. `at` is the real time at which the latest change began. */
export function noteFree(model, at) {
  for (const debt of allDebts(model)) {
    debt.freeSince = isFree(model, debt) ? (debt.freeSince ?? at) : undefined;
    if (debt.unheard?.until < performance.now()) debt.unheard = undefined;
  }
}

/** Runs something that may forbid what was free to start. */
export async function allowingForUnheard(model, change) {
  const notes = allDebts(model)
    .filter((debt) => isFree(model, debt))
    .map((debt) => {
      const { unheard: before, endpoint } = debt;
      const pacers = pacersOf(model, debt);
      const isPaced = pacers.length > 0 && before?.pacers.length !== 0;
      return (debt.unheard = {
        delivery: debt.delivery ?? before?.delivery,
        limit: Math.max(endpoint.max_concurrency, before?.limit ?? 0),
        pacers: isPaced ? [...pacers, ...(before?.pacers ?? [])] : [],
        since: before?.since ?? debt.freeSince ?? -Infinity,
      });
    });
  await change();
  for (const note of notes) note.until = performance.now() + TRAVEL_MS;
}

/** `origin` is that of the request's delivery. */
export function start(model, debt, request, origin) {
  const { unheard, endpoint } = debt;
  const objection = whyNotStart(model, debt, origin);
  if (objection && !unheard) throw new Broken(objection[0], `${nameOf(debt)} was sent, though it ${objection[1]}`);
  if (!unheard && request.isOldShape !== getsOldShape(debt))
    throw new Broken('answer', `${nameOf(debt)} was sent in the shape of another payload version`);

  const pacers = objection ? [] : pacersOf(model, debt);
  const isPaced = !unheard || (unheard.pacers.length > 0 && (objection || pacers.length > 0));
  checkPace(model, debt, request, {
    pacers: isPaced ? [...pacers, ...(unheard?.pacers ?? [])] : [],
    since: unheard?.since ?? debt.freeSince ?? -Infinity,
  });

  if (debt.delivery?.id && debt.delivery.id !== request.deliveryId) {
    if (!debt.delivery.unsure) throw new Broken('twice', `${nameOf(debt)} was sent under a second pending delivery`);
    debt.delivery = undefined;
  }
  // Whatever ended its delivery came after the start, and so has not ended it.
  const ended = unheard?.delivery;
  if (ended?.origin === origin && (ended.id ?? request.deliveryId) === request.deliveryId) debt.delivery ??= ended;
  const delivery = debt.delivery ?? addDelivery(model, debt, origin);
  delivery.id = request.deliveryId;
  if (objection) delivery.unsure = true;
  if (objection && isCancelled(debt)) delivery.despiteCancellation = false;
  debt.request = request;
  debt.unheard = undefined;
  excuse(debt);
  for (const { overdue } of endpoint.recoveries) overdue.delete(debt);
  for (const other of endpoint.debts)
    if (other.unheard && !hasRoom(model, endpoint, other.unheard.limit)) other.unheard = undefined;
}

function succeed(model, debt) {
  Object.assign(debt, { arrived: true, owed: false, delivery: undefined });
  debt.endpoint.firstArrivalAt = Math.min(debt.endpoint.firstArrivalAt, model.now);
}

function fail(model, debt, status) {
  const { delivery, endpoint } = debt;
  const wait = model.policy.retry_schedule[delivery.attempts++] * 1000;
  endpoint.failingSince ??= model.now;
  endpoint.lastFailureAt = model.now;
  if (status === 410 && endpoint.state === 'enabled') endpoint.answeredGone = true;
  const isWithdrawn = debt.event.erased || (isCancelled(debt) && !delivery.despiteCancellation);
  if (isWithdrawn || status === 410 || !wait) return failDelivery(model, debt);
  // A redelivery that finds the request in flight may take that for its attempt, or make one more.
  const dueFrom = delivery.askedInFlight ? model.now : model.now + wait;
  Object.assign(delivery, { dueFrom, dueBy: model.now + wait * JITTER, asked: delivery.askedInFlight });
  delivery.askedInFlight = false;
}

export function finish(model, debt, status) {
  debt.request = undefined;
  excuse(debt);
  if (status < 300) succeed(model, debt);
  else fail(model, debt, status);
}
