import { onCleanUp } from '../../../test/support/clean-up.ts';
import { until } from '../../../test/support/until.ts';
import { createResolver, LOOKUP_LIMITS } from '../src/resolver.ts';

const { total, perOwner } = LOOKUP_LIMITS;
const ADDRESSES = ['192.0.2.1'];

/** Names that start with `stall` get their answer when the test gives it, or else at the clean-up. */
function stubbedResolver() {
  const [asked, stalled] = [[], []];
  const lookUps: Promise<unknown>[] = [];
  let isOver = false;
  // A look-up that waits for a place has a timer, which would keep Jest's worker alive.
  onCleanUp(() => {
    isOver = true;
    for (const answer of stalled) answer();
    return Promise.all(lookUps);
  });
  const resolve = createResolver(async (name) => {
    asked.push(name);
    return name.startsWith('stall') && !isOver
      ? new Promise((answer) => stalled.push(() => answer(ADDRESSES)))
      : ADDRESSES;
  });
  function stall(workspace, count) {
    for (let n = 0; n < count; n++) lookUps.push(resolve(`stall-${workspace}-${n}.test`, workspace).catch(() => {}));
  }
  return { resolve, stall, asked, stalled };
}

test("a workspace's names that stall take only its share, and hold up no other workspace", async () => {
  const { resolve, stall, stalled } = stubbedResolver();
  stall(1, 3 * perOwner);
  resolve('shared.test', 1).catch(() => {});
  expect(await resolve('shared.test', 2)).toEqual(ADDRESSES);
  expect(stalled).toHaveLength(perOwner);
});

test('with every place taken, a name that answered before does not wait, and a new workspace is next', async () => {
  const { resolve, stall, asked, stalled } = stubbedResolver();
  await resolve('healthy.test', 1);
  // Until the answer has left the cache.
  await until(async () => (await resolve('healthy.test', 1), asked.length > 1));
  await until(async () => {
    if (stalled.length === 0) for (let workspace = 1; workspace <= 20; workspace++) stall(workspace, perOwner + 1);
    await resolve('healthy.test', 1);
    return asked.filter((name) => name === 'healthy.test').length > 2;
  });
  expect(stalled).toHaveLength(total);

  const fresh = resolve('new.test', 21);
  await resolve('healthy.test', 1);
  // Four workspaces that hold nothing came before it.
  for (const answer of stalled.slice(0, 5)) answer();
  expect(await fresh).toEqual(ADDRESSES);
});

test('those who want one name share one look-up', async () => {
  const { resolve, asked, stalled } = stubbedResolver();
  const answers = Array.from({ length: 500 }, (_, n) => resolve('stall.test', n % 2));
  (await until(() => stalled[0]))();
  expect(await Promise.all(answers)).toEqual(Array(500).fill(ADDRESSES));
  expect(asked).toEqual(['stall.test']);
});
