import { readDefinitions } from '../src/apply/definitions-file.ts';

const read = (text) => readDefinitions(Buffer.from(text));
const YAML =
  'event_types:\n  a.b:\n    description: Zoë\n    example: { z: 49.00, 2: 12345678901234567890, on: no, day: 2027-03-01 }\n';
const DEFINITION = '{"description":"Zoë","example":{"z":49.00,"2":12345678901234567890,"on":"no","day":"2027-03-01"}}';

test.each([
  ['YAML', YAML],
  ['a byte order mark and CRLF', `\ufeff${YAML.replaceAll('\n', '\r\n')}`],
  ['CR alone', YAML.replaceAll('\n', '\r')],
  ['YAML 1.1', `%YAML 1.1\n---\n${YAML}formats:\n`],
  ['JSON with tabs', `{\n\t"event_types": {\n\t\t"a.b": ${DEFINITION}\n\t}\n}`],
  ['an anchor that is merged', `${YAML.replace('a.b:', 'first: &first')}  a.b:\n    <<: *first\n`],
])('%s keeps every digit, and the order of the keys', (_name, text) => {
  expect(read(text).definitions.event_types.get('a.b')).toBe(DEFINITION);
});

test.each([
  ['formats:\n  own:\n    body: {{data}}\n', 3, /put it in quotes/],
  ['event_types:\n  a:\n    description: Note: this\n', 3, /put it in quotes/],
  ['event_types:\n  a:\n    workspaces: [*beta]\n', 3, /put it in quotes/],
  ['event_types:\n  a:\n    example: 007\n', 3, /^007 is no number in JSON/],
  ['event_types:\n  a:\n    example: !include a.json\n', 3, /is a tag/],
  ['event_types:\n  a: {}\n  a: {}\n', 3, /given twice/],
  ['event_types:\n\ta: {}\n', 2, /use spaces/],
  ['event_types: {}\n---\nformats: {}\n', 2, /second document/],
  ['formats: {}\nevents: {}\n', 2, /^events: unknown key/],
  ['\nevent_types:\n  - name: a\n', 2, /expected a map from each name/],
  ['event_types: &all\n  a: *all\n', 1, /inside what it names/],
  ['```yaml\nevent_types: {}\n```\n', 1, /Markdown fence/],
  ['// ours\n{\n"event_types": {}\n}', 1, /no comment/],
  ['{"event_types": {"a": {\n"example": 1 // one\n}}}', 2, /no comment/],
  ['event_types:\n  a:\n    schema:\n    \u00a0\u00a0type: object\n', 4, /no-break space/],
  ['event_types:\n  a:\n    description:\u00a0x\n    example: 1\n', 3, /no-break space/],
  ['event_types:\n  a:\n    example: “49.00”\n', 3, /curly quotes/],
  ['# nothing\n', 1, /expected a map with the keys/],
  [Buffer.from(YAML, 'latin1'), 3, /save the file as UTF-8/],
  [Buffer.from(YAML, 'utf16le'), 1, /save the file as UTF-8/],
])('%j gets its line and the fix', (text, line, problem) => {
  expect(read(text)).toEqual([{ line, problem: expect.stringMatching(problem) }]);
});
