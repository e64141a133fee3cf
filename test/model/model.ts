// What the manual says an endpoint is owed, with no knowledge of how Hookline keeps it. The model has one `debt` for
// each pair of an endpoint and an event. Where the manual leaves room, it says so (`doubtful`, `unsure`), and either
// outcome passes.

/** `now` is the injected clock's time, in milliseconds. */
export function createModel(policy, now) {
  return { policy, now, startedAt: now, events: [], endpoints: [], freezes: [], withdrawals: [], flushedAt: -Infinity };
}

export const allDebts = (model) => model.endpoints.flatMap((endpoint) => endpoint.debts);
export const nameOf = ({ event, endpoint }) => `event ${event.number} to ${endpoint.name}`;
export const isAmong = (types, { type }) => !types || types.includes('*') || types.includes(type);

/** An endpoint's own payload version is always an old one. An event's old shape has the opposite `large`. */
export const getsOldShape = ({ endpoint, event }) => Boolean(event.hasOldShape && endpoint.payload_version);

export const isSubscribed = ({ endpoint, event }) =>
  isAmong(endpoint.events, event) && (!endpoint.filter || event.large !== getsOldShape({ endpoint, event }));

export const isCancelled = (debt) => debt.cancelled || debt.event.cancelled;
export const isDoubtful = (debt) => !debt.owed && !debt.arrived && (debt.doubtful || debt.event.doubtful);

/** Whether a recovery or reconciling has any reason to send it. */
export const isOpen = (debt) => !debt.arrived && !isCancelled(debt) && !debt.event.erased && !debt.event.purged;

/** An event from before the endpoint is never listed as missing. Once it has been tried, a cancellation still has it to write off. */
export const isEarlierAndTried = (debt) => debt.earlier && debt.deliveryCount > 0 && isOpen(debt);

export const freezesOf = (model, event) => model.freezes.filter(({ events }) => isAmong(events, event));

function addDebt(endpoint, event, { owed, earlier }) {
  const debt = {
    endpoint,
    event,
    /** It was published before the endpoint was made. */
    earlier,
    owed,
    wasOwed: owed,
    arrived: false,
    /** By a cancellation that named this endpoint. */
    cancelled: false,
    /** The pending delivery, and its request in flight. */
    delivery: undefined,
    request: undefined,
    deliveryCount: 0,
    /** It may be reconciled from the one time, and must be by the other. */
    reconcileFrom: Infinity,
    reconcileBy: Infinity,
  };
  endpoint.debts.push(debt);
  return debt;
}

/** A delivery may go from `dueFrom`, and must by `dueBy`. They differ by a retry's jitter. */
export function addDelivery(model, debt, origin) {
  debt.deliveryCount++;
  debt.reconcileFrom = debt.reconcileBy = Infinity;
  return (debt.delivery = { origin, attempts: 0, dueFrom: model.now, dueBy: model.now });
}

export function addEndpoint(model, fields) {
  const endpoint = { ...fields, state: 'enabled', debts: [], recoveries: [], paced: [], firstArrivalAt: Infinity };
  for (const event of model.events) addDebt(endpoint, event, { owed: false, earlier: true });
  model.endpoints.push(endpoint);
}

export function addEvent(model, fields) {
  const event = { ...fields, at: model.now, cancelled: false, erased: false, purged: false };
  model.events.push(event);
  for (const endpoint of model.endpoints) {
    const debt = addDebt(endpoint, event, { owed: isSubscribed({ endpoint, event }), earlier: false });
    if (debt.owed && endpoint.state === 'enabled') addDelivery(model, debt, 'publish');
  }
}

/** Nothing has to send it any more, though something may. */
export function excuse(debt) {
  debt.reconcileBy = Infinity;
  for (const recovery of debt.endpoint.recoveries) recovery.mustSend.delete(debt);
}

export function changeEndpoint(endpoint, fields) {
  Object.assign(endpoint, fields, { filter: fields.filter ?? endpoint.filter });
  for (const debt of endpoint.debts) {
    if (!isSubscribed(debt)) excuse(debt);
    else debt.subscribedSinceRecovery = true;
  }
}

export function enable(endpoint) {
  if (endpoint.state !== 'enabled') endpoint.failingSince = undefined;
  endpoint.state = 'enabled';
}

export function reconcileTime(model, debt, rounds = 0) {
  const { reconcile_events: types, reconcile_after_seconds: wait } = model.policy;
  return isAmong(types, debt.event) ? model.now + wait * 1000 * 2 ** rounds : Infinity;
}

/** The delivery has ended without arriving. */
export function failDelivery(model, debt) {
  const { attempts } = debt.delivery;
  debt.delivery = undefined;
  if (!isOpen(debt)) return;
  // An event that was never owed becomes so by failing, unless it is from before the endpoint.
  if (attempts === 0) debt.doubtful = true;
  else if (!debt.earlier && !isDoubtful(debt)) debt.owed = true;
  debt.reconcileFrom = reconcileTime(model, debt);
  if (debt.owed && isSubscribed(debt) && debt.deliveryCount <= model.policy.reconcile_max_rounds)
    debt.reconcileBy = reconcileTime(model, debt, debt.deliveryCount - 1);
}

/** A recovery or reconciling may have made a delivery that the model has not seen, and that has now failed unsent. */
export function failUnseenDelivery(model, debt) {
  excuse(debt);
  debt.doubtful = true;
  debt.deliveryCount++;
  debt.reconcileFrom = Math.min(debt.reconcileFrom, reconcileTime(model, debt));
}
