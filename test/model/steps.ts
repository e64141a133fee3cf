// What each step does, to Hookline and to the model. A step is plain data, so that a sequence can be printed and
// replayed. It names an endpoint by its letter, and anything else by counting back from the newest.
import { addEndpoint, addEvent, allDebts, changeEndpoint, enable } from './model.ts';
import { isAtWork } from './recoveries.ts';
import { RESENDING_STEPS } from './resending-steps.ts';
import { answer, runJanitor } from './settle.ts';
import { endpointOf, fromNewest, hasEvents } from './step-fields.ts';
import { WITHDRAWING_STEPS } from './withdrawing-steps.ts';
import { AS_BUCKET, BUCKET, expectStatus } from './world.ts';

const NAMES = ['A', 'B', 'C'];
const ONLY_LARGE = { 'data.large': true };

const heldOf = (endpoint) => endpoint.debts.filter(({ request }) => request);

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
    followsAnswers: true,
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

  ...WITHDRAWING_STEPS,
  ...RESENDING_STEPS,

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
