import { Origins } from '../src/origins.ts';

/** Fakes the timers until the function that it gives is called. Connections take no turns meanwhile, since time does not pass. */
export function stopClock(jest) {
  const turns = jest.spyOn(Origins.prototype, 'awaitConnecting').mockResolvedValue();
  jest.useFakeTimers({ doNotFake: ['nextTick', 'setImmediate', 'queueMicrotask'] });
  return () => {
    jest.useRealTimers();
    turns.mockRestore();
  };
}
