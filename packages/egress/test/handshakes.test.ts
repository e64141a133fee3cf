// What handshakes book of the event loop. Nothing here leaves the process: `dial` only notes that it was called.
import { generateKeyPairSync } from 'node:crypto';
import { awaitLoopTurn } from '@hookline/runtime';
import { AddressGuard, Sender } from '../src/index.ts';
import { prepareHandshake } from '../src/tls-identity.ts';

const { jest } = import.meta;

afterEach(() => jest.restoreAllMocks());

test('a pause of the process is not taken for the time that a key needs to sign', () => {
  const key = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' });
  let time = 0;
  jest.spyOn(performance, 'now').mockImplementation(() => (time += 3_600_000));
  expect(prepareHandshake({ name: 'paused', key })).toBeLessThan(3_600_000);
});

test("a handshake that its attempt has not booked waits for a turn, ahead of the workspace's new attempts", async () => {
  jest.useFakeTimers({ doNotFake: ['nextTick', 'setImmediate', 'queueMicrotask'] });
  const steps = [];
  const dial = async (_address, port) => {
    steps.push(port);
    throw Object.assign(new Error('Refused.'), { code: 'ECONNREFUSED' });
  };
  const sender = new Sender({ guard: new AddressGuard(['127.0.0.1/32']), dial });
  const to = (port) => ({ workspaceKey: 1, url: new URL(`https://127.0.0.1:${port}`) });
  const send = (port) => sender.send({ ...to(port), headers: {}, body: Buffer.from('{}'), timeoutMs: 60_000 });
  const settle = async () => {
    for (let turn = 0; turn < 20; turn++) await new Promise(setImmediate);
  };
  try {
    await sender.awaitTurn(to(1), 0);
    await jest.advanceTimersByTimeAsync(10);
    await awaitLoopTurn('other', { guessedMs: 1000, expectedMs: () => 1000 });
    void awaitLoopTurn(1, { guessedMs: 1000, expectedMs: () => 1000 }).then(() => steps.push('new attempt'));
    await send(1);
    // As a token server is, and a second connection for one turn.
    const unbooked = [send(2), send(1)];
    await settle();
    expect(steps).toEqual([1]);
    await jest.advanceTimersByTimeAsync(1100);
    await Promise.all(unbooked);
    expect(steps.slice(0, 2)).toEqual([1, 1]);
    expect(steps.slice(2)).toEqual(expect.arrayContaining([2, 'new attempt']));
  } finally {
    jest.useRealTimers();
  }
});
