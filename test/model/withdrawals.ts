// What cancellations, erasures and disabling do to the model.
import { excuse, failDelivery, failUnseenDelivery, isAmong, isDoubtful, isEarlierAndTried, isOpen } from './model.ts';
import { recoveriesOf } from './recoveries.ts';

function writeOff(debt) {
  excuse(debt);
  debt.owed = false;
  // A request in flight is not called back.
  if (debt.request) debt.delivery.despiteCancellation = false;
  else debt.delivery = undefined;
}

export function erase(model, events) {
  for (const event of events) {
    event.erased = true;
    for (const { debts } of model.endpoints) writeOff(debts[event.number]);
  }
}

export function eventsIn(model, { events, since = -Infinity, until = Infinity }) {
  return model.events.filter((event) => isAmong(events, event) && event.at >= since && event.at < until);
}

/** It is not owed, yet something may be about to send it. */
const isOnItsWay = (debt) =>
  isOpen(debt) && (debt.delivery || isDoubtful(debt) || isEarlierAndTried(debt) || recoveriesOf(debt).length > 0);

export function cancel(model, scope) {
  for (const event of eventsIn(model, scope)) {
    const everywhere = model.endpoints.map(({ debts }) => debts[event.number]);
    const debts = everywhere.filter(({ endpoint }) => !scope.endpoint || endpoint === scope.endpoint);
    if (scope.since !== undefined || debts.some(({ owed }) => owed)) {
      (scope.endpoint ? debts[0] : event).cancelled = true;
      debts.forEach(writeOff);
      continue;
    }
    // With no `since` it covers only what is still owed. The manual does not say whether that includes these.
    if (everywhere.some((debt) => debt.owed || debt.delivery || isOnItsWay(debt))) {
      const unarrived = everywhere.some((debt) => !debt.arrived && (debt.owed || debt.delivery || isOnItsWay(debt)));
      if (scope.endpoint) debts[0].perhapsCancelled = debts[0].doubtful = true;
      else if (unarrived) event.doubtful = true;
      for (const debt of debts) {
        excuse(debt);
        if (debt.delivery) debt.perhapsCancelled = debt.delivery.unsure = true;
      }
    }
  }
  if (scope.erase) erase(model, eventsIn(model, scope));
}

/** Hookline has disabled the endpoint, which fails its pending deliveries. */
export function disable(model, endpoint) {
  endpoint.state = 'disabled';
  for (const debt of endpoint.debts) {
    const mayHaveUnseen = recoveriesOf(debt).length > 0 || debt.reconcileFrom <= model.now;
    if (debt.request) debt.delivery.unsure = true;
    else if (debt.delivery) failDelivery(model, debt);
    if (mayHaveUnseen && !debt.delivery) failUnseenDelivery(model, debt);
  }
}
