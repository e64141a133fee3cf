import { Inbox } from '../src/brokers/inbox.ts';
import { Lag } from '../src/lag.ts';

/** What waits at each of several looks, which are 10 s apart. */
function lagsOf(...spans) {
  const lag = new Lag();
  return spans.map(([first, last], n) => lag.look(first === undefined ? undefined : { first, last }, n * 10_000));
}

test.each([
  [
    'a busy relay that keeps up has none',
    [
      [1, 5],
      [90, 95],
      [200, 204],
    ],
    [0, 0, 0],
  ],
  ['one stuck item counts while others pass', [[1, 5], [1, 95], [1, 1], []], [0, 10, 20, 0]],
  [
    'a relay that falls behind',
    [
      [1, 100],
      [50, 200],
      [99, 300],
      [150, 400],
    ],
    [0, 10, 20, 20],
  ],
  [
    'a row that is sent again starts anew',
    [
      [50, 60],
      [50, 60],
      [3, 60],
      [3, 60],
      [50, 60],
    ],
    [0, 10, 0, 10, 40],
  ],
])('the lag: %s', (_, spans, seconds) => {
  expect(lagsOf(...spans)).toEqual(seconds);
});

test("a broker's messages wait from their arrival, read or not, until they are published or refused", () => {
  const inbox = new Inbox();
  for (const id of ['a', 'b', 'a']) inbox.add({ id, body: Buffer.from('{}') });
  expect(inbox.counts.span).toEqual({ first: 1, last: 3 });
  const [first, second, third] = inbox.oldest(
    inbox.sort(({ id }) => ({ workspace_id: id })),
    3,
  );
  inbox.remove(first);
  expect(inbox.counts.span.first).toBe(2);
  inbox.refuse(second, 'wrong');
  expect(inbox.counts.span.first).toBe(3);
  inbox.remove(third);
  expect(inbox.counts).toEqual({ waiting: 0, refused: 1, span: undefined });
});
