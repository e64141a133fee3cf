// The steps that send events again: redeliveries and recoveries.
import { addDelivery, enable, isCancelled } from './model.ts';
import { Broken } from './promises.ts';
import { addRecovery, isAtWork, mayBeHidden, stopRecovery } from './recoveries.ts';
import { endpointOf, fromNewest, hasEvents, iso, rangeOf } from './step-fields.ts';
import { expectStatus } from './world.ts';

/** The error codes that a redelivery may get. `accepted` stands for a 202. */
function outcomesOfSend(debt, byCustomer) {
  const { endpoint, event } = debt;
  const refusals = [
    event.purged && 'NOT_FOUND',
    event.erased && 'EVENT_ERASED',
    endpoint.state !== 'enabled' && 'ENDPOINT_DISABLED',
    byCustomer && isCancelled(debt) && 'EVENT_CANCELLED',
  ].filter(Boolean);
  const perhaps = byCustomer && (debt.perhapsCancelled || event.doubtful) ? ['EVENT_CANCELLED'] : [];
  return [...(refusals.length > 0 ? refusals : ['accepted']), ...perhaps];
}

async function send(model, world, debt, path, byCustomer) {
  const { body } = await (byCustomer ? world.customer : world.admin).post(`${debt.endpoint.path}${path}`);
  const [outcome, expected] = [body.error?.code ?? 'accepted', outcomesOfSend(debt, byCustomer)];
  if (!expected.includes(outcome)) throw new Broken('answer', `expected ${expected.join(' or ')}, and got ${outcome}`);
  if (outcome !== 'accepted') return;
  if (debt.delivery?.id && debt.delivery.id !== body.id && (debt.request || !debt.delivery.unsure))
    throw new Broken('twice', 'a redelivery has made a second pending delivery');
  // Hookline cannot know that this one has arrived, if the log has forgotten.
  if (debt.arrived && mayBeHidden(model, debt)) Object.assign(debt, { arrived: false, doubtful: true });
  const isSame = debt.delivery && (debt.delivery.id ?? body.id) === body.id;
  const delivery = isSame ? debt.delivery : addDelivery(model, debt, body.origin);
  Object.assign(delivery, { id: body.id, asked: true, askedInFlight: Boolean(debt.request ?? debt.unheard) });
  if (!isSame) delivery.attempts = body.attempt_count;
  if (isCancelled(debt)) Object.assign(delivery, { despiteCancellation: true, unsure: delivery.askedInFlight });
  delivery.dueFrom = delivery.dueBy = model.now;
}

export const RESENDING_STEPS = {
  send: {
    applies: hasEvents,
    async run(model, world, step) {
      const debt = fromNewest(endpointOf(model, step).debts, step.event);
      world.note(`it is event ${debt.event.number}`);
      await send(model, world, debt, `/events/${debt.event.id}/send`, step.byCustomer);
    },
  },

  redeliver: {
    applies: hasEvents,
    async run(model, world, step) {
      const endpoint = endpointOf(model, step);
      const delivery = fromNewest((await world.read(`${endpoint.path}/deliveries`)).data.toReversed(), step.delivery);
      if (!delivery) return;
      const debt = endpoint.debts.find(({ event }) => event.id === delivery.event_id);
      world.note(`it is a ${delivery.status} delivery of event ${debt.event.number}`);
      await send(model, world, debt, `/deliveries/${delivery.id}/redeliver`, step.byCustomer);
    },
  },

  /** With no `since`, from the `oldest_at` of what is missing. */
  recover: {
    applies: (model, step) => hasEvents(model) && (step.enable || endpointOf(model, step).state === 'enabled'),
    followsAnswers: true,
    async run(model, world, step) {
      const endpoint = endpointOf(model, step);
      const { since: given, until, events } = rangeOf(model, step);
      const since = given ?? Date.parse((await world.read(`${endpoint.path}/missing`)).oldest_at);
      if (Number.isNaN(since) || until < since) return world.note('nothing is missing');
      const body = { since: iso(since), until: iso(until), events, enable: step.enable };
      const { rate, includeEarlier } = step;
      const { id } = await expectStatus(
        202,
        world.admin.post(`${endpoint.path}/recover`, {
          ...body,
          rate_per_second: rate,
          include_earlier: includeEarlier,
        }),
      );
      enable(endpoint);
      const path = `${endpoint.path}/recoveries/${id}`;
      addRecovery(model, endpoint, { path, since, until, events, rate, includeEarlier });
    },
  },

  stop: {
    applies: (model, step) => endpointOf(model, step).recoveries.some(isAtWork),
    async run(model, world, step) {
      const endpoint = endpointOf(model, step);
      const recovery = fromNewest(endpoint.recoveries.filter(isAtWork), step.which);
      await expectStatus(204, world.admin.delete(recovery.path));
      stopRecovery(model, endpoint, recovery);
      endpoint.changed = true;
    },
  },
};
