import { Speeds } from '../src/speeds.ts';
import { gateKey, openGate } from './harness.ts';

let rig;
beforeEach(async () => void (rig = await openGate()));

/** 100 slots, of which endpoints that hang have taken what they can. Gives their slots. */
async function hang(count, fields) {
  for (let n = 0; n < count; n++) await rig.add(`hanging${n}-`, 5, { speed: 'slow', ...fields });
  await rig.heartbeat(100);
  return rig.start();
}

test.each([
  ['one workspace', { workspaceId: 'offender' }, 78],
  ['many workspaces', {}, 88],
])('hanging endpoints of %s leave room for quick and for untried ones', async (_name, fields, taken) => {
  expect(await hang(120, fields)).toHaveLength(taken);
  await rig.add('untried', 1);
  await rig.add('quick', 4, { speed: 'quick' });
  expect(await rig.handedOutIds()).toEqual(['untried0', 'quick0', 'quick1', 'quick2', 'quick3']);
});

test('endpoints that were quick a while ago, and hang together, leave room for one that has just answered', async () => {
  const ids = Array.from({ length: 120 }, (_, n) => `earlier${n}-`);
  for (const id of ids) await rig.add(id, 0, { speed: 'quick' });
  await rig.elapse(3000);
  for (const id of ids) await rig.add(id, 1);
  await rig.heartbeat(100);
  expect(await rig.start()).toHaveLength(94);
  await rig.add('quick', 1, { speed: 'quick' });
  expect(await rig.handedOutIds()).toEqual(['quick0']);
});

test("a quick endpoint's job finds few of slow endpoints ahead of it", async () => {
  for (let n = 0; n < 50; n++) await rig.add(`hanging${n}-`, 5, { speed: 'slow' });
  await rig.heartbeat(1000);
  await rig.add('quick', 1, { speed: 'quick' });
  expect((await rig.handedOutIds()).indexOf('quick0')).toBe(32);
});

test('a workspace that fills a worker gets its jobs in small groups, and a newcomer need not wait for one to end', async () => {
  await rig.add('flood', 1000, { speed: 'quick', maxConcurrency: 400 });
  await rig.heartbeat(2000);
  const slots = await rig.start();
  expect(slots).toHaveLength(400);
  await Promise.all(slots.slice(0, 200).map(rig.release));
  expect(await rig.handedOut()).toHaveLength(48);
  await rig.add('quick', 1, { speed: 'quick' });
  expect(await rig.handedOutIds()).toEqual(['quick0']);
});

test.each([
  [1, 192],
  [16, 64],
  [1024, 12],
])('payloads of %i KiB reach a worker in groups of %i, however many workspaces share them', async (kib, size) => {
  for (let n = 0; n < 200; n++) await rig.add(`busy${n}-`, 1, { speed: 'quick', dataBytes: kib * 1024 });
  await rig.heartbeat(2000);
  expect(await rig.handedOut()).toHaveLength(size);
});

test("a workspace's quick endpoint is served beside its hanging ones", async () => {
  await hang(30, { workspaceId: 'both' });
  await rig.add('quick', 2, { speed: 'quick', workspaceId: 'both' });
  expect(await rig.handedOutIds()).toEqual(['quick0', 'quick1']);
});

test('hanging endpoints that have had no slot go first when one is freed', async () => {
  const slots = await hang(100, { workspaceId: 'offender' });
  const served = new Set(slots.map((slot) => slot.split(' ')[0]));
  await Promise.all(slots.slice(0, 22).map(rig.release));
  for (const { endpointId } of await rig.handedOut()) served.add(endpointId);
  expect(served.size).toBe(100);
});

test('large payloads that hang hold up neither small ones nor those of a quick endpoint', async () => {
  expect(await hang(80, { workspaceId: 'offender', dataBytes: 2 ** 20 })).toHaveLength(48);
  await rig.add('small', 2, { speed: 'slow' });
  await rig.add('large', 2, { speed: 'quick', dataBytes: 2 ** 20 });
  expect(await rig.handedOutIds()).toEqual(['small0', 'small1', 'large0', 'large1']);
});

test('endpoints that answer once and then hang cannot take the room that is kept', async () => {
  await rig.heartbeat(100);
  for (let n = 0; n < 20; n++) {
    await rig.add(`flips${n}-`, 50, { speed: 'quick', workspaceId: 'offender' });
    await rig.gate.send({ speed: [`flips${n}-`, 'slow'] });
  }
  expect((await rig.start()).length).toBeLessThan(95);
  await rig.add('quick', 3, { speed: 'quick' });
  expect(await rig.handedOutIds()).toEqual(['quick0', 'quick1', 'quick2']);
});

test('a workspace gains nothing by having many endpoints', async () => {
  for (let n = 0; n < 20; n++) await rig.add(`many${n}-`, 10, { workspaceId: 'many', speed: 'slow' });
  await rig.add('one', 100, { speed: 'slow' });
  await rig.heartbeat(100);
  const slots = await rig.start();
  expect(slots.filter((slot) => slot.startsWith('one')).length / slots.length).toBeCloseTo(0.5, 1);
  await Promise.all(slots.map(rig.release).concat(rig.gate.send({ retire: 'worker 100' })));
  expect(await rig.redis.exists(gateKey('shares'))).toBe(0);
});

test('an endpoint is slow once half of its open requests are overdue, and quick when it answers again', () => {
  const speeds = new Speeds();
  const [first, second, third] = [0, 500, 600].map((at) => speeds.start('a', at));
  expect(speeds.findNewlySlow(1000)).toEqual([]);
  expect(speeds.findNewlySlow(1500)).toEqual(['a']);
  expect([third, first, second].map((request) => speeds.end(request))).toEqual(['slow', 'slow', 'slow']);
  expect(speeds.end(speeds.start('a', 2000))).toBe('quick');
});
