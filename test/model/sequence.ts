// Runs one sequence of steps in a workspace of its own.
import { FIXED_POLICY } from './commands.ts';
import { createModel } from './model.ts';
import { allowingForUnheard, noteFree } from './requests.ts';
import { hear, settle } from './settle.ts';
import { applies, STEPS } from './steps.ts';
import { openWorld } from './world.ts';

/** Every sequence ends by removing all obstacles and recovering what is missing. Then nothing may be owed. */
function closingSteps(model) {
  const forEach = (step) => model.endpoints.map(({ name }) => ({ ...step, to: name }));
  return [
    { do: 'audit' },
    ...forEach({ do: 'receiver', is: 'quick' }),
    ...model.freezes.map(() => ({ do: 'lift' })),
    ...forEach({ do: 'enable' }),
    { do: 'wait' },
    ...model.endpoints
      .filter(({ events, filter }) => filter || !events.includes('*'))
      .map(({ name }) => ({ do: 'change', to: name, fields: { events: ['*'], filter: false } })),
    { do: 'clock', seconds: 700 },
    // An endpoint that has failed for too long is disabled now, and not after the last recovery.
    { do: 'janitor' },
    ...forEach({ do: 'recover', enable: true }),
    { do: 'finish' },
  ];
}

/** A race may not come again, so the story ends with what Hookline holds. */
async function noteState(world, { name, path }) {
  const { disabled_reason: reason } = await world.read(path);
  const { data } = await world.read(`${path}/deliveries?status=pending`);
  const pending = data.map((row) => `${row.origin} waiting for ${row.waiting_for}`);
  world.note(`in the end, ${name} is ${reason ? `disabled: ${reason}` : 'enabled'}, with [${pending.join(', ')}]`);
}

/**
 * `drive` is given the run, and has it take steps. Gives nothing if the promises held. Otherwise it gives the error,
 * the `sequence` that can be replayed, and the `story` of what happened.
 */
export async function runSequence(rig, setup, drive, { steps: mostSteps = Infinity, patienceMs = 10_000 } = {}) {
  const policy = { ...FIXED_POLICY, ...setup.policy };
  const world = Object.assign(await openWorld(rig, policy), { patienceMs });
  const model = createModel(policy, world.clock.now().getTime());
  const steps = [];

  async function take(step) {
    const { run, settles, followsAnswers } = STEPS[step.do];
    // A step may reach Hookline before an earlier answer has. Where that changes the right outcome, it waits.
    if (followsAnswers) await world.answersRecorded();
    await hear(model, world);
    world.story.push(JSON.stringify(step));
    const at = performance.now();
    await allowingForUnheard(model, () => run?.(model, world, step));
    noteFree(model, at);
    await settle(model, world, settles);
  }

  try {
    for (const endpoint of setup.endpoints) await take({ do: 'addEndpoint', ...endpoint });
    await drive({
      wants: (step) => steps.length < mostSteps && applies(model, step),
      take: (step) => (steps.push(step), take(step)),
    });
    world.story.push('(the closing steps)');
    for (const step of closingSteps(model)) if (applies(model, step)) await take(step);
    return undefined;
  } catch (error) {
    for (const endpoint of model.endpoints) await noteState(world, endpoint).catch(() => {});
    return { error, sequence: { ...setup, steps }, story: world.story, hasTimedOut: world.hasTimedOut };
  } finally {
    await world.close(model.freezes);
  }
}

/** Steps that do not apply are left out, as they are when a sequence is drawn. */
export function replay(rig, { steps, ...setup }, options = {}) {
  async function drive(run) {
    for (const step of steps) if (run.wants(step)) await run.take(step);
  }
  return runSequence(rig, setup, drive, options);
}
