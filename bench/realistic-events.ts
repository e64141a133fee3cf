// Events as an application publishes them: about 1 KB of varied JSON, with a random idempotency key and `resource_id`.
import { randomBytes, randomInt, randomUUID } from 'node:crypto';

const WORDS =
  `annual basic billing card credit customer discount extra invoice licence member monthly order payment plan
  premium priority refund renewal seat service shipping standard storage subscription support team transfer upgrade usage`.split(
    /\s+/,
  );
const TYPES = ['invoice.paid', 'invoice.created', 'payment.succeeded', 'customer.updated', 'order.shipped'];

const oneOf = (choices) => choices[randomInt(choices.length)];
const words = (count) => Array.from({ length: count }, () => oneOf(WORDS)).join(' ');
const id = (prefix) => `${prefix}_${randomBytes(18).toString('base64url')}`;
const time = () => new Date(Date.now() - randomInt(2 ** 32)).toISOString();

export function variedFields() {
  const fields = {
    id: id('in'),
    customer: { id: id('cus'), name: words(2), email: `${id(oneOf(WORDS)).slice(0, 14)}@example.com` },
    amount: (randomInt(1e6) / 100).toFixed(2),
    currency: oneOf(['EUR', 'USD', 'GBP']),
    status: oneOf(['open', 'paid', 'void']),
    created_at: time(),
    due_at: time(),
    url: `https://pay.example.com/${randomUUID()}`,
    metadata: { [oneOf(WORDS)]: randomUUID(), note: words(6) },
    lines: [],
  };
  while (JSON.stringify(fields).length < 920)
    fields.lines.push({ id: id('li'), description: words(4), quantity: randomInt(1, 20), unit_amount: randomInt(1e5) });
  return JSON.stringify(fields);
}

// Made beforehand, since the publishers share the machine with what is measured.
const POOL = Array.from({ length: 2000 }, variedFields);

export const realisticEvent = (more = '') =>
  `{"type":"${oneOf(TYPES)}","idempotency_key":"${randomUUID()}","resource_id":"${randomUUID()}",${more}` +
  `"data":{"sent":${performance.now().toFixed(2)},"fields":${oneOf(POOL)}}}`;

/** Gives a function that picks one of the items, the nth with a weight of 1 / n. */
export function zipf(items) {
  let total = 0;
  const sums = items.map((_, index) => (total += 1 / (index + 1)));
  return () => {
    const drawn = Math.random() * total;
    return items[sums.findIndex((sum) => sum >= drawn)];
  };
}
