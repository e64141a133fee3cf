// What each step does, to Hookline and to the model. A step is plain data, so that a sequence can be printed and
// replayed. It names an endpoint by its letter, and anything else by counting back from the newest.
import { boundsOfMissing } from './books.ts';
import { addDelivery, addEndpoint, addEvent, allDebts, changeEndpoint, enable, isCancelled } from './model.ts';
import { Broken } from './promises.ts';
import { addRecovery, isAtWork, mayBeHidden, stopRecovery } from './recoveries.ts';
import { answer, runJanitor } from './settle.ts';
import { cancel, erase, eventsIn } from './withdrawals.ts';
import { AS_BUCKET, BUCKET, expectStatus } from './world.ts';

const NAMES = ['A', 'B', 'C'];
const ONLY_LARGE = { 'data.large': true };

const iso = (time) => (time === undefined ? undefined : new Date(time).toISOString());
const fromNewest = (list, back = 0) => list.at(-1 - (back % list.length));
const endpointOf = (model, step) => model.endpoints.find(({ name }) => name === step.to);
const heldOf = (endpoint) => endpoint.debts.filter(({ request }) => request);
const hasEvents = (model) => model.events.length > 0;

/** The time of an event, or for `start` one before all of them. */
function timeOf(model, back) {
  if (back === undefined) return undefined;
  return back === 'start' || !hasEvents(model) ? model.startedAt : fromNewest(model.events, back).at;
}

function rangeOf(model, step) {
  const [since, until] = [timeOf(model, step.since), timeOf(model, step.until)];
  return { since, until: until < since ? undefined : until, events: step.events };
}

/** Waking rebuilds Redis, which would hide a forgotten wake-up. So it is done only if the move has made a retry due. */
async function moveClock(model, world, ms) {
  const before = model.now;
  world.clock.advance(ms / 1000);
  model.now += ms;
  if (allDebts(model).some(({ delivery }) => delivery?.dueBy > before && delivery.dueFrom <= model.now)) {
    await world.wakeDue();
    model.janitorHasRun = true;
  }
}

function toFields({ filter, ...fields }) {
  return { ...fields, ...(filter !== undefined && { filter: filter ? ONLY_LARGE : null }) };
}

function noteWithdrawal(model, path, { id, status }) {
  if (status !== 'done') model.withdrawals.push(`${path}/${id}`);
  for (const endpoint of model.endpoints) endpoint.changed = true;
}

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

export const STEPS = {
  addEndpoint: {
    applies: (model) => model.endpoints.length < NAMES.length,
    async run(model, world, { receiver = 'quick', fields }) {
      const name = NAMES[model.endpoints.length];
      const settings = { events: ['*'], ordered: false, max_concurrency: 32, ...fields };
      const { id, path } = await world.customer.addEndpoint(world.urlOf(name), {
        ...toFields(settings),
        ...(name === BUCKET && { destination: AS_BUCKET }),
      });
      addEndpoint(model, { ...settings, name, id, path, receiver });
    },
  },

  /** Each word is an event: its type, its ordering key, and `+` if its present shape passes the filter. `resource` is that of all. */
  publish: {
    async run(model, world, { events: words, resource = 'r1' }) {
      await moveClock(model, world, 1);
      const events = words.split(' ').map(([type, key, large], index) => ({
        number: model.events.length + index,
        type,
        key,
        large: large === '+',
        hasOldShape: key === '2',
        resource,
      }));
      const drafts = events.map(({ number, type, key, large, hasOldShape }) => ({
        type,
        ordering_key: key,
        resource_id: resource,
        data: { number, large },
        data_before: hasOldShape ? { '2029-06-01': { number, large: !large, old: true } } : undefined,
      }));
      const { data } = await expectStatus(202, world.admin.post('/events/batch', { events: drafts }));
      events.forEach((event, index) => addEvent(model, { ...event, id: data[index].id }));
      world.note(`they are events ${events.map(({ number }) => number).join(', ')}`);
    },
  },

  receiver: {
    applies: (model, step) => endpointOf(model, step).receiver !== step.is,
    run: (model, world, step) => void (endpointOf(model, step).receiver = step.is),
  },

  /** Lets one held answer go, or all of them. */
  answer: {
    applies: (model, step) => heldOf(endpointOf(model, step)).length > 0,
    run(model, world, step) {
      const held = heldOf(endpointOf(model, step));
      for (const debt of step.only === undefined ? held : [fromNewest(held, step.only)])
        answer(model, world, debt, step.status);
    },
  },

  change: {
    async run(model, world, step) {
      const endpoint = endpointOf(model, step);
      await expectStatus(200, world.admin.patch(endpoint.path, toFields(step.fields)));
      changeEndpoint(endpoint, step.fields);
    },
  },

  pause: {
    applies: (model, step) => endpointOf(model, step).state === 'enabled',
    async run(model, world, step) {
      const endpoint = endpointOf(model, step);
      await expectStatus(200, world.admin.patch(endpoint.path, { status: 'disabled' }));
      endpoint.state = 'paused';
    },
  },

  enable: {
    applies: (model, step) => endpointOf(model, step).state !== 'enabled',
    async run(model, world, step) {
      const endpoint = endpointOf(model, step);
      await expectStatus(200, world.admin.patch(endpoint.path, { status: 'enabled' }));
      enable(endpoint);
    },
  },

  freeze: {
    applies: (model) => model.freezes.length < 2,
    async run(model, world, { events, everywhere }) {
      const { id } = await expectStatus(201, (everywhere ? world.operator : world.admin).post('/freezes', { events }));
      model.freezes.push({ path: `/freezes/${id}`, events, at: model.now, realAt: performance.now() });
    },
  },

  lift: {
    applies: (model) => model.freezes.length > 0,
    async run(model, world, { which }) {
      const freeze = fromNewest(model.freezes, which);
      await expectStatus(204, world.operator.delete(freeze.path));
      model.freezes = model.freezes.filter((other) => other !== freeze);
    },
  },

  /** Of the endpoint `to`, or of the workspace, or `everywhere`. */
  cancel: {
    applies: hasEvents,
    async run(model, world, step) {
      const endpoint = endpointOf(model, step);
      const scope = { ...rangeOf(model, step), endpoint, erase: !endpoint && step.erase };
      const caller = step.everywhere && !endpoint ? world.operator : world.admin;
      const body = {
        endpoint_id: endpoint?.id,
        events: scope.events ?? ['*'],
        since: iso(scope.since),
        until: iso(scope.until),
        erase: scope.erase,
      };
      const covered = eventsIn(model, scope).flatMap(({ number }) =>
        (endpoint ? [endpoint] : model.endpoints).map(({ debts }) => debts[number]),
      );
      const { least, most } = boundsOfMissing(model, covered);
      const { missing } = await expectStatus(200, caller.post('/cancellations', { ...body, dry_run: true }));
      if (!(missing >= least && missing <= most))
        throw new Broken('forgotten', `a dry run counts ${missing} missing, not from ${least} to ${most}`);
      const mayRefuse = scope.since === undefined && most > 0;
      const statuses = mayRefuse ? (least > 0 ? [422] : [202, 422]) : [202];
      const cancellation = await expectStatus(statuses, caller.post('/cancellations', body));
      if (cancellation.error) return world.note('it is refused');
      cancel(model, scope);
      noteWithdrawal(model, '/cancellations', cancellation);
    },
  },

  eraseResource: {
    applies: hasEvents,
    async run(model, world, { resource }) {
      const erasure = await expectStatus(202, world.admin.post('/erasures', { resource_id: resource }));
      const events = model.events.filter((event) => event.resource === resource);
      erase(model, events);
      noteWithdrawal(model, '/erasures', erasure);
    },
  },

  eraseEvent: {
    applies: hasEvents,
    async run(model, world, step) {
      const event = fromNewest(model.events, step.event);
      world.note(`it is event ${event.number}`);
      await expectStatus(event.purged ? 404 : 204, world.admin.delete(`/events/${event.id}/data`));
      erase(model, [event]);
      for (const endpoint of model.endpoints) endpoint.changed = true;
    },
  },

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

  clock: {
    async run(model, world, { seconds }) {
      await moveClock(model, world, seconds * 1000);
      // Time is what gives the janitor work: to reconcile, to purge, and to disable.
      if (seconds >= model.policy.reconcile_after_seconds) await runJanitor(model, world);
    },
  },

  janitor: { run: runJanitor },

  flushRedis: {
    async run(model, world) {
      await world.flushRedis();
      model.flushedAt = performance.now();
      model.isRedisLost = true;
    },
  },

  /** Lets the paced recoveries run as far as they can. */
  wait: {
    applies: (model) => model.endpoints.some(({ recoveries }) => recoveries.some((one) => one.rate && isAtWork(one))),
    settles: { awaitsPace: true },
  },

  /** Checks what is missing. */
  audit: { applies: hasEvents, settles: { audits: true } },

  finish: { settles: { awaitsPace: true, audits: true, leavesNothing: true } },
};

export const applies = (model, step) =>
  (step.to === undefined || endpointOf(model, step) !== undefined) && (STEPS[step.do].applies?.(model, step) ?? true);
