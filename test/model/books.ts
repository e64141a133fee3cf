// Holds what the API says to the model: promise 1, and the rest as far as it shows in the log. Where the manual leaves
// room, the model learns here which way Hookline went. Each function gives what disagrees, if anything does.
import { addDelivery, excuse, failDelivery, isDoubtful, isEarlierAndTried, isSubscribed, nameOf } from './model.ts';
import { Broken, mayBeReconciled, mayBeRecovered } from './promises.ts';
import { isAtWork, recoveriesOf } from './recoveries.ts';
import { allowingForUnheard } from './requests.ts';
import { disable } from './withdrawals.ts';

const iso = (time) => new Date(time).toISOString();

export function mayBeDisabled({ policy }, endpoint) {
  const failedFor = endpoint.lastFailureAt - endpoint.failingSince;
  return endpoint.state === 'enabled' && (endpoint.answeredGone || failedFor >= policy.disable_after_seconds * 1000);
}

export async function compareState(model, world, endpoint) {
  const { disabled_reason: reason } = await world.read(endpoint.path);
  const state = reason === null ? 'enabled' : reason === 'manual' ? 'paused' : 'disabled';
  if (state === 'disabled' && mayBeDisabled(model, endpoint)) {
    world.note(`${endpoint.name} is disabled: ${reason}`);
    await allowingForUnheard(model, () => disable(model, endpoint));
    endpoint.answeredGone = false;
    endpoint.changed = true;
  }
  if (endpoint.answeredGone) return new Broken('answer', `${endpoint.name} answered 410, and is not disabled`);
  if (state !== endpoint.state) return new Broken('answer', `${endpoint.name} is ${state}, not ${endpoint.state}`);
}

export async function compareWithdrawals(model, world) {
  while (model.withdrawals.length > 0) {
    if ((await world.read(model.withdrawals[0])).status !== 'done')
      return new Broken('stuck', 'a cancellation or an erasure does not finish');
    model.withdrawals.shift();
  }
}

function compareDelivery(model, debt, row) {
  const { delivery, endpoint } = debt;
  const isBeingEnded = model.withdrawals.length > 0;
  if (!delivery) {
    if (row?.origin === 'reconcile' && mayBeReconciled(model, debt)) addDelivery(model, debt, 'reconcile').id = row.id;
    else if (row && !isBeingEnded && !(row.origin === 'recover' && row.attempt_count === 0 && mayBeRecovered(debt)))
      return new Broken(debt.arrived ? 'twice' : 'stop', `${nameOf(debt)} has a pending delivery for no reason`);
    return undefined;
  }
  if (!row || (delivery.id && row.id !== delivery.id)) {
    if (debt.request) return new Broken('turn', `the delivery of ${nameOf(debt)} has ended with its request in flight`);
    if (!delivery.unsure) return new Broken('forgotten', `the delivery of ${nameOf(debt)} is no longer pending`);
    failDelivery(model, debt);
    excuse(debt);
    return compareDelivery(model, debt, row);
  }
  if (debt.request) return undefined;
  if (row.attempt_count !== delivery.attempts)
    return new Broken('answer', `${nameOf(debt)} shows ${row.attempt_count} attempts, not ${delivery.attempts}`);
  if (endpoint.state === 'disabled') return new Broken('stuck', `${nameOf(debt)} stays pending, though disabled`);
  if (!isBeingEnded && !debt.unheard) delivery.unsure = false;
  const dueAt = Math.max(Date.parse(row.next_attempt_at), model.now);
  const isOwnTime = dueAt >= delivery.dueFrom && dueAt <= Math.max(delivery.dueBy + 1, model.now);
  if (!isOwnTime && !delivery.unsure && !endpoint.recoveries.some(isAtWork))
    return new Broken('stop', `${nameOf(debt)} is due at ${row.next_attempt_at}, not from ${iso(delivery.dueFrom)}`);
}

/** A recovery that is `done` may still send what it has let go, and nothing else. */
function endRecovery(model, recovery, rows) {
  recovery.ended = true;
  for (const debt of recovery.maySend) {
    const row = rows.get(debt.event.id);
    const isLetGo = row && (row.waiting_for === 'recovery' || !(Date.parse(row.next_attempt_at) > model.now));
    if (!isLetGo && !recovery.mustSend.has(debt)) recovery.maySend.delete(debt);
  }
}

/** Keeps the pending deliveries as `endpoint.rows`. */
export async function comparePending(model, world, endpoint) {
  const done = endpoint.recoveries.filter(({ ended }) => ended);
  for (const recovery of endpoint.recoveries.filter(({ ended, mustSend }) => !ended && mustSend.size === 0)) {
    const { status, skipped } = await world.read(recovery.path);
    if (skipped > recovery.mostSkipped) throw new Broken('forgotten', 'a recovery has skipped an event that was owed');
    if (status === 'done') done.push(recovery);
  }
  const { data } = await world.read(`${endpoint.path}/deliveries?status=pending&limit=500`);
  const rows = (endpoint.rows = new Map(data.map((row) => [row.event_id, row])));
  if (rows.size < data.length) throw new Broken('twice', `an event has two pending deliveries to ${endpoint.name}`);
  // The list may be older than these requests.
  if (world.inbox.length > 0) return new Broken('stuck', 'requests do not stop coming');
  for (const recovery of done) endRecovery(model, recovery, rows);
  for (const debt of endpoint.debts) {
    const problem = compareDelivery(model, debt, rows.get(debt.event.id));
    if (problem) return problem;
  }
}

export async function compareFeed(model, world) {
  const { data } = await world.read('/events?limit=500');
  for (const event of model.events.filter(({ purged }) => !purged)) {
    const shown = data.find(({ id }) => id === event.id);
    const debts = model.endpoints.map((endpoint) => endpoint.debts[event.number]);
    if (shown) {
      if (Boolean(shown.cancelled) !== event.cancelled && (event.cancelled || !event.doubtful))
        return new Broken('answer', `event ${event.number} has cancelled: ${shown.cancelled} in the feed`);
      continue;
    }
    // The feed has no gaps, so it no longer lists an event that is kept beyond a later one.
    if (hasExpired(model, event) && (await world.admin.get(`/events/${event.id}`)).status === 200) continue;
    const isKept = ({ delivery, reconcileBy }) => (delivery && !delivery.unsure) || reconcileBy < Infinity;
    if (!hasExpired(model, event) || debts.some(isKept))
      throw new Broken('forgotten', `event ${event.number} is purged too soon`);
    event.purged = true;
    for (const debt of debts) excuse(Object.assign(debt, { owed: false, delivery: undefined }));
  }
}

export const hasExpired = (model, event) => model.now - event.at >= model.policy.event_retention_seconds * 1000;

/** The least and the most that can be missing among these debts, whether or not their endpoints still subscribe. */
export function boundsOfMissing(model, debts) {
  const mayBePending = (debt) => recoveriesOf(debt).length > 0 || mayBeReconciled(model, debt) || debt.unheard;
  return {
    least: debts.filter((debt) => debt.owed && !debt.delivery && !mayBePending(debt)).length,
    most: debts.filter(
      (debt) => (debt.owed || isDoubtful(debt) || isEarlierAndTried(debt)) && (!debt.delivery || debt.delivery.unsure),
    ).length,
  };
}

export async function compareMissing(model, world, endpoint) {
  const { count, oldest_at: oldestAt } = await world.read(`${endpoint.path}/missing`);
  const { data } = await world.read(`${endpoint.path}/missing/events?limit=500`);
  const problem = await comparePending(model, world, endpoint);
  if (problem) return problem;
  const listed = new Set(data.map((row) => row.event_id));
  for (const debt of endpoint.debts) {
    const isListed = listed.has(debt.event.id);
    const isMissing = isSubscribed(debt) && !endpoint.rows.has(debt.event.id);
    if (!isListed && isMissing && debt.owed)
      return new Broken('forgotten', `${nameOf(debt)} is owed, and is neither pending nor missing`);
    if (isListed && !(isMissing && (debt.owed || isDoubtful(debt))))
      return new Broken('forgotten', `${nameOf(debt)} is listed as missing, and is not`);
  }
  const oldest = endpoint.debts.find(({ event }) => listed.has(event.id))?.event;
  if (count !== data.length || oldestAt !== (oldest ? iso(oldest.at) : null))
    return new Broken(
      'forgotten',
      `${endpoint.name} counts ${count} missing from ${oldestAt}, and lists ${data.length}`,
    );
}
