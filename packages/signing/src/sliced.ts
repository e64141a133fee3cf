/** Work on a large payload, which yields wherever a server may turn to something else. */
export type Sliced<Result> = Generator<void, Result, void>;

export function atOnce<Result>(steps: Sliced<Result>): Result {
  let step = steps.next();
  while (!step.done) step = steps.next();
  return step.value;
}
