// Nobody outside can tell when a recovery comes to an event. So the model keeps two sets for it: the debts that it may
// send, and those among them that it must.
import { excuse, failUnseenDelivery, isAmong, isDoubtful, isOpen, isSubscribed } from './model.ts';

export const recoveriesOf = (debt) => debt.endpoint.recoveries.filter(({ maySend }) => maySend.has(debt));
export const isAtWork = (recovery) => recovery.maySend.size > 0 || !recovery.ended;

/** Whether the log may have lost the only sign that an event which was never owed has arrived. */
export const mayBeHidden = (model, debt) =>
  !debt.wasOwed && model.now - debt.endpoint.firstArrivalAt >= model.policy.delivery_retention_seconds * 1000;

function mustBeSent(model, debt) {
  if (!isOpen(debt) || !isSubscribed(debt) || isDoubtful(debt) || debt.request || debt.unheard) return false;
  if (debt.delivery) return debt.delivery.attempts > 0 && !debt.delivery.unsure;
  return debt.owed || !mayBeHidden(model, debt);
}

export function addRecovery(model, endpoint, { path, since, until = Infinity, events, rate, includeEarlier }) {
  const inRange = endpoint.debts.filter(
    ({ event, earlier }) =>
      event.at >= since && event.at < until && isAmong(events, event) && (includeEarlier || !earlier),
  );
  for (const debt of inRange) if (recoveriesOf(debt).length === 0) debt.subscribedSinceRecovery = isSubscribed(debt);
  const overdue = endpoint.debts.filter(({ delivery }) => delivery?.attempts > 0 && delivery.dueBy <= model.now);
  endpoint.recoveries.push({
    path,
    rate,
    maySend: new Set(inRange),
    mustSend: new Set(inRange.filter((debt) => mustBeSent(model, debt))),
    overdue: new Set(overdue),
    mostSkipped: inRange.filter(({ wasOwed }) => !wasOwed).length,
  });
}

export function stopRecovery(model, endpoint, recovery) {
  endpoint.recoveries = endpoint.recoveries.filter((other) => other !== recovery);
  for (const debt of recovery.maySend) {
    // Another recovery may have passed it while this one had it in hand.
    excuse(debt);
    if (!debt.delivery) failUnseenDelivery(model, debt);
    // A redelivery has taken over one of its unsent deliveries.
    else if (debt.delivery.origin === 'recover' && debt.delivery.attempts === 0) debt.delivery.unsure = true;
  }
}

/** The paced recoveries whose pace this debt's next attempt has to keep. */
export function pacersOf(model, debt) {
  const { delivery, endpoint } = debt;
  const covering = recoveriesOf(debt);
  if (delivery?.asked || covering.some(({ rate }) => !rate)) return [];
  if (!delivery) return debt.reconcileFrom <= model.now ? [] : covering;
  if (model.now < delivery.dueFrom) return covering;
  const atWork = endpoint.recoveries.filter(isAtWork);
  const holdsRetry = ({ overdue, mustSend }) => overdue.has(debt) && mustSend.size > 0;
  return atWork.every(({ rate }) => rate) && atWork.some(holdsRetry) ? atWork : [];
}
