import { openDatabase, rowsOf, statement } from '@hookline/db';
import { idFloor, newId } from '@hookline/runtime';
import fc from 'fast-check';
import { onCleanUp } from '../../../test/support/clean-up.ts';
import { createDatabase } from '../../../test/support/system.ts';

const db = openDatabase(await createDatabase(), 2);
onCleanUp(() => db.close());

test('packed ids come back as they were printed, and sort as they did', async () => {
  const sort = statement('SELECT id, id AS event_id FROM unnest($ids::uuid[]) id ORDER BY id');
  await fc.assert(
    fc.asyncProperty(fc.array(fc.nat({ max: 36 ** 9 - 1 })), async (times) => {
      const ids = [...times, ...times].map((time) => newId('dlv', new Date(time)));
      ids.push(idFloor('dlv', 0), idFloor('dlv', Infinity));
      expect(await sort(db, { ids })).toEqual(ids.sort().map((id) => ({ id, eventId: id.replace('dlv', 'evt') })));
    }),
  );
});

test.each(['', 'dlv_none', `dlv_${'0'.repeat(24)}zzzz`, `dlv_${'g'.repeat(28)}`])('%j is no id', async (id) => {
  const read = statement('SELECT $id::uuid AS packed, $id::text AS printed');
  expect(await read(db, { id })).toEqual([{ packed: null, printed: id }]);
});

test('a list is a table, with its bytes, times and missing values', async () => {
  const read = statement(`SELECT * FROM ${rowsOf('items', { someBytes: 'bytea', at: 'timestamptz' })}`, 'prepared');
  const items = [
    { someBytes: Buffer.from([0, 255, 92]), at: new Date(5) },
    { someBytes: Buffer.alloc(0), at: null },
    { someBytes: null, at: null },
  ];
  expect(await read(db, { items })).toEqual(items);
  expect(await read(db, { items: [] })).toEqual([]);
});

test("a list's text stays text, whatever it holds", async () => {
  const read = statement(`SELECT * FROM ${rowsOf('items', { words: 'text', count: 'int', flag: 'boolean' })}`);
  const unit = fc.constantFrom(...'"\\{},[] \n\t\b\u0001\u001f\u2028é'.split(''), '😀', 'NULL', 'null', 'u000a', 'n');
  const words = fc.oneof(fc.string({ unit }), fc.string({ unit: 'grapheme' }));
  const item = fc.record({ words: fc.option(words), count: fc.option(fc.integer()), flag: fc.option(fc.boolean()) });
  await fc.assert(
    fc.asyncProperty(fc.array(item), async (items) => expect(await read(db, { items })).toEqual(items)),
    { numRuns: 300 },
  );
  expect(await read(db, { items: [{ words: 'half \ud83d' }] })).toEqual([
    { words: 'half \ufffd', count: null, flag: null },
  ]);
});

test('quotes and control characters are sent as they are, since escaping a batch of them takes seconds', async () => {
  const words = '"\\\u0001'.repeat(100);
  const read = statement(`SELECT * FROM ${rowsOf('items', { words: 'text' })}`);
  const [sent] = await read({ rows: async (_text, values) => values }, { items: [{ words }] });
  expect(sent).toBeInstanceOf(Buffer);
  expect(sent.includes(words)).toBe(true);
});
