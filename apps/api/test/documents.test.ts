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
