import { within } from './deadline.ts';

/** Works in small steps, each safe to stop after, and yields how many things each step dealt with. */
export type Steps = AsyncGenerator<number>;

/** Names a task: its workspace, and if a workspace can have several, which one. */
export interface TaskRef {
  workspaceKey: number;
  id?: string;
}

/** The key under which work takes its turns if it is no one workspace's. */
export const NO_WORKSPACE = 0;

/** A step that lasts longer is probably waiting for a lock or a mail server, so the next one starts beside it. */
const SLOW_STEP_MS = 250;
const STEPS_AT_ONCE = 4;
const LIST_EVERY_MS = 2000;

interface Task {
  name: string;
  workspaceKey: number;
  steps: Steps;
}

type Outcome = { task: Task; step: IteratorResult<number> } | { task: Task; fault: unknown };

/** Whose turn it is: each workspace's in turn, and within a workspace each task's. A workspace has one turn at a time. */
class Rota {
  readonly #tasks = new Map<number, Task[]>();
  readonly #waiting = new Set<number>();

  get isEmpty(): boolean {
    return this.#tasks.size === 0;
  }

  add(task: Task): void {
    const tasks = this.#tasks.get(task.workspaceKey);
    if (tasks) return void tasks.push(task);
    this.#tasks.set(task.workspaceKey, [task]);
    this.#waiting.add(task.workspaceKey);
  }

  startTurn(): Task | undefined {
    const [workspaceKey] = this.#waiting;
    if (workspaceKey === undefined) return undefined;
    this.#waiting.delete(workspaceKey);
    return this.#tasks.get(workspaceKey)?.shift();
  }

  endTurn(task: Task, goesOn: boolean): void {
    if (goesOn) this.add(task);
    if (this.#tasks.get(task.workspaceKey)?.length) this.#waiting.add(task.workspaceKey);
    else this.#tasks.delete(task.workspaceKey);
  }
}

/**
 * Runs the tasks that `list` finds, a step for each workspace in turn, so that neither a large task nor a great many
 * hold up another workspace. While any is running the list is read again, and new tasks join in. Steps run one after
 * another, and a few at once only while the earlier ones are slow.
 *
 * A task that fails lets the others finish, and its fault is thrown at the end. It may join again once another task
 * has made a step, so tasks that do nothing but fail cannot keep the round going.
 */
export async function* takeTurns<Ref extends TaskRef>(list: () => Promise<Ref[]>, work: (ref: Ref) => Steps): Steps {
  const rota = new Rota();
  const unfinished = new Set<string>();
  const failed = new Set<string>();
  const running = new Map<Task, Promise<Outcome>>();
  const faults: unknown[] = [];
  /** The running step that is not yet slow. */
  let latest: Task | undefined;
  let listedAt = 0;

  async function addNewTasks(): Promise<void> {
    for (const ref of await list()) {
      const name = `${ref.workspaceKey} ${ref.id}`;
      if (unfinished.has(name) || failed.has(name)) continue;
      unfinished.add(name);
      rota.add({ name, workspaceKey: ref.workspaceKey, steps: work(ref) });
    }
    listedAt = performance.now();
  }

  function startStep(): Task | undefined {
    const task = running.size < STEPS_AT_ONCE ? rota.startTurn() : undefined;
    if (!task) return undefined;
    const outcome = task.steps.next().then(
      (step): Outcome => ({ task, step }),
      (fault: unknown): Outcome => ({ task, fault }),
    );
    running.set(task, outcome);
    return task;
  }

  /** Gives the step's count, unless the task has ended. */
  function endStep(outcome: Outcome): number | undefined {
    const { task } = outcome;
    const count = 'step' in outcome && !outcome.step.done ? outcome.step.value : undefined;
    running.delete(task);
    rota.endTurn(task, count !== undefined);
    if (count === undefined) unfinished.delete(task.name);
    else failed.clear();
    if ('fault' in outcome) {
      failed.add(task.name);
      if (faults.length === 0) faults.push(outcome.fault);
    }
    return count;
  }

  try {
    await addNewTasks();
    while (!rota.isEmpty) {
      if (performance.now() - listedAt > LIST_EVERY_MS) await addNewTasks();
      latest ??= startStep();
      const outcome = await within(SLOW_STEP_MS, Promise.race(running.values()));
      if (!outcome || outcome.task === latest) latest = undefined;
      const count = outcome && endStep(outcome);
      if (count !== undefined) yield count;
    }
  } finally {
    await Promise.all(running.values());
  }
  if (faults.length > 0) throw faults[0];
}

/** Repeats `batch`, which gives what it has dealt with, until it finds nothing to do. */
export async function* untilNone(batch: () => Promise<unknown[]>): Steps {
  for (let done = await batch(); done.length > 0; done = await batch()) yield done.length;
}
