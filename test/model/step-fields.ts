// What a step's fields stand for in the model.
export const iso = (time) => (time === undefined ? undefined : new Date(time).toISOString());
export const fromNewest = (list, back = 0) => list.at(-1 - (back % list.length));
export const endpointOf = (model, step) => model.endpoints.find(({ name }) => name === step.to);
export const hasEvents = (model) => model.events.length > 0;

/** The time of an event, or for `start` one before all of them. */
function timeOf(model, back) {
  if (back === undefined) return undefined;
  return back === 'start' || !hasEvents(model) ? model.startedAt : fromNewest(model.events, back).at;
}

export function rangeOf(model, step) {
  const [since, until] = [timeOf(model, step.since), timeOf(model, step.until)];
  return { since, until: until < since ? undefined : until, events: step.events };
}
