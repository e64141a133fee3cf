// How sequences are drawn. The first choice of each field is the plainest, since shrinking moves towards it.
import fc from 'fast-check';
import { DAY, HOUR } from '../support/clocked-system.ts';

const oneOf = fc.constantFrom;
/** The field is left out, except one time in `times`. */
const rarely = (times, arbitrary) =>
  fc.oneof(
    { withCrossShrink: true },
    { weight: times - 1, arbitrary: fc.constant(undefined) },
    { weight: 1, arbitrary },
  );
const flag = (times) => rarely(times, fc.constant(true));
const record = (fields) => fc.record(fields, { noNullPrototype: true });

// Most steps go to one endpoint, so that they meet.
const to = oneOf('A', 'A', 'A', 'A', 'B', 'B', 'C');
const back = fc.nat(7);
const types = oneOf(['a'], ['b'], ['a', 'b'], ['c']);
const resource = oneOf('r1', 'r2', 'r3');
const receiver = oneOf('quick', 'failing', 'slow');
const concurrency = oneOf(32, 1, 2);
const event = fc.tuple(oneOf('a', 'a', 'b', 'c'), oneOf('1', '2'), oneOf('', '+')).map((parts) => parts.join(''));
const change = fc.oneof(
  record({ ordered: fc.boolean() }),
  record({ max_concurrency: concurrency }),
  record({ events: oneOf(['*'], ['*'], ['a'], ['a', 'b']) }),
  record({ filter: fc.boolean() }),
  record({ payload_version: oneOf(null, '2029-01-01', '2029-01-01'), filter: flag(2) }),
);
const endpoint = {
  receiver,
  fields: record({ ordered: fc.boolean(), max_concurrency: concurrency, events: oneOf(['*'], ['*'], ['a', 'b']) }),
};

/** Each kind of step, with its weight and its fields. */
const KINDS = {
  publish: [14, { events: fc.array(event, { minLength: 1, maxLength: 4 }).map((all) => all.join(' ')), resource }],
  receiver: [12, { to, is: oneOf('quick', 'quick', 'failing', 'failing', 'slow', 'slow', 'slow', 'gone') }],
  answer: [14, { to, status: oneOf(200, 200, 200, 500, 500, 500, 500, 410), only: rarely(2, back) }],
  change: [6, { to, fields: change }],
  pause: [5, { to }],
  enable: [12, { to }],
  freeze: [3, { events: rarely(2, types), everywhere: flag(4) }],
  lift: [7, { which: fc.nat(1) }],
  cancel: [
    4,
    {
      to: rarely(3, to),
      everywhere: flag(2),
      events: rarely(2, types),
      since: rarely(2, back),
      until: rarely(6, back),
      erase: flag(3),
    },
  ],
  eraseResource: [1, { resource }],
  eraseEvent: [1, { event: back }],
  send: [4, { to, event: back, byCustomer: flag(3) }],
  redeliver: [3, { to, delivery: back, byCustomer: flag(3) }],
  recover: [
    12,
    {
      to,
      since: oneOf('start', 'start', undefined, 3),
      until: rarely(8, back),
      events: rarely(4, types),
      rate: oneOf(undefined, 5, 25),
      enable: flag(2),
      includeEarlier: flag(4),
    },
  ],
  stop: [14, { to, which: fc.nat(1) }],
  clock: [7, { seconds: oneOf(70, 70, 700, 700, 2 * HOUR, 2 * HOUR, 2 * DAY, 6 * DAY) }],
  janitor: [1, {}],
  flushRedis: [1, {}],
  wait: [4, {}],
  audit: [3, {}],
  addEndpoint: [1, endpoint],
};

/** The workspace's policy, and its first endpoints. */
export const setups = record({
  policy: record({
    retry_schedule: oneOf([60], [60, 600], [60, 600], []),
    reconcile_events: oneOf([], ['a']),
    delivery_retention_seconds: oneOf(DAY, DAY, 7 * DAY),
    event_retention_seconds: oneOf(90 * DAY, 5 * DAY),
    disable_after_seconds: oneOf(90 * DAY, 600),
  }),
  endpoints: fc.array(record(endpoint), { minLength: 1, maxLength: 2 }),
});

export const FIXED_POLICY = {
  format: 'combined',
  disable_on_410: true,
  timeout_seconds: 30,
  alert_after_failures: null,
  reconcile_after_seconds: HOUR,
  reconcile_max_rounds: 3,
};

function stepOf(name, fixed = {}) {
  const fields = Object.entries(fixed).map(([field, value]) => [field, fc.constant(value)]);
  return record({ do: fc.constant(name), ...KINDS[name][1], ...Object.fromEntries(fields) });
}

/** Steps that lead to the crowded states which single ones seldom reach. Each step of a scene may be left out. */
const SCENES = [
  // An outage, and then a recovery that is stopped half-way.
  [
    stepOf('receiver', { to: 'A', is: 'failing' }),
    stepOf('publish'),
    stepOf('receiver', { to: 'A', is: 'slow' }),
    stepOf('recover', { to: 'A', since: 'start', enable: true }),
    stepOf('stop', { to: 'A', which: 0 }),
  ],
  // A pause, and then a recovery that runs to its end.
  [
    stepOf('pause', { to: 'A' }),
    stepOf('publish'),
    stepOf('publish'),
    stepOf('receiver', { to: 'A', is: 'quick' }),
    stepOf('recover', { to: 'A', since: 'start', enable: true }),
    stepOf('wait'),
  ],
  // A backlog is let go before the janitor has come to its cancellation.
  [
    stepOf('freeze', { events: undefined }),
    stepOf('publish'),
    stepOf('cancel', { to: undefined, everywhere: true, since: 3 }),
    stepOf('lift', { which: 0 }),
  ],
];
const SCENE_WEIGHT = 3;

const mostly = (step) =>
  fc.oneof(
    { withCrossShrink: true },
    { weight: 1, arbitrary: fc.constant(undefined) },
    { weight: 12, arbitrary: step },
  );

/** fast-check's commands, each of a step or a scene. Their model is the run, which takes the steps that apply. */
export function commands(maxCommands, without = []) {
  const choices = [
    ...Object.entries(KINDS).map(([name, [weight]]) => ({ weight, arbitrary: fc.tuple(stepOf(name)) })),
    ...SCENES.map((steps) => ({ weight: SCENE_WEIGHT, arbitrary: fc.tuple(...steps.map(mostly)) })),
  ];
  const command = fc.oneof(...choices).map((drawn) => {
    const steps = drawn.filter((step) => step && !without.includes(step.do));
    return {
      check: (run) => steps.some(run.wants),
      async run(run) {
        for (const step of steps) if (run.wants(step)) await run.take(step);
      },
      toString: () => JSON.stringify(steps),
    };
  });
  return fc.commands([command], { maxCommands, size: 'max' });
}
