import { jest } from '@jest/globals';
import { ok } from '../../../test/support/caller.ts';
import { startClockedSystem } from '../../../test/support/clocked-system.ts';
import { Documents } from '../src/reference/documents.ts';

function send(documents, source, write) {
  const response = { set: () => response, type: () => response, send: (bytes) => (response.text = String(bytes)) };
  return documents.send(response, { mediaType: 'text/plain', source, write }).then(() => response.text);
}

test('those who ask together share one writing, during which the event loop goes on', async () => {
  const documents = new Documents({});
  let [writings, hasTurned] = [0, false];
  function* write() {
    writings++;
    setImmediate(() => (hasTurned = true));
    const isDone = () => hasTurned;
    while (!isDone()) yield;
    return 'text';
  }
  expect(await Promise.all([1, 2, 3].map(() => send(documents, 'same', write)))).toEqual(['text', 'text', 'text']);
  expect(writings).toBe(1);
});

test('a document that cannot be written holds up no other', async () => {
  const documents = new Documents({});
  const failing = send(documents, 'odd', function* () {
    yield;
    throw new Error('odd');
  });
  const next = send(documents, 'plain', function* () {
    yield;
    return 'text';
  });
  await expect(failing).rejects.toThrow('odd');
  expect(await next).toBe('text');
});

test('callers without a key share the reading of the catalogue, and the writing of its documents', async () => {
  const system = await startClockedSystem();
  const paths = ['/openapi.json', '/docs/page.json', '/guide', '/guide.md', '/guide/openapi.json'];
  const readAll = () => Promise.all(paths.map(async (path) => (await fetch(system.url + path)).text()));
  for (const description of ['the-first-wording', 'the-second-wording']) {
    await ok(system.admin.put('/event-types/public', { description, schema: { description } }));
    const first = await readAll();
    for (const text of first) expect(text).toContain(description);
    // Writing a document parses each schema.
    const parse = jest.spyOn(JSON, 'parse');
    const again = await readAll();
    const parsed = parse.mock.calls.filter(([text]) => String(text).includes(description));
    parse.mockRestore();
    expect([parsed.length, again.every((text, n) => text === first[n])]).toEqual([0, true]);
  }
  const documents = new Documents(system.context.db);
  expect(new Set(await Promise.all(paths.map(async () => (await documents.readCatalogue()).types))).size).toBe(1);
});
