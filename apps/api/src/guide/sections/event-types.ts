import { schemaFields, TEST_EVENT_TYPE } from '@hookline/contract';
import type { EventTypeRow } from '@hookline/db/reads';
import { code, fenced, indented, prose, slugOf, table, text, type Section } from '../markdown.ts';
import type { Reader } from '../reader.ts';

function describeType({ name, description, deprecated, schema, example }: EventTypeRow): Section['blocks'] {
  const fields = schemaFields(JSON.parse(schema ?? '{}')).map((field) => [
    code(field.path),
    `*${text([field.type, field.isRequired ? 'always there' : 'optional'].filter(Boolean).join(', '))}.* ${text(field.description)}`.trim(),
  ]);
  return [
    `### ${code(name)}`,
    deprecated && '> **Deprecated.** Do not build anything new on this type.',
    prose(description),
    fields.length > 0 && table(['Field', 'Holds'], fields),
    example !== null && fenced('json', indented(example)),
  ];
}

function* describeTypes(types: EventTypeRow[]): Section['blocks'] {
  const index = types.map(
    ({ name, deprecated }) => `[${code(name)}](#${slugOf(name)})${deprecated ? ' (deprecated)' : ''}`,
  );
  yield `${types.length > 0 ? "Each example shows the event's data. " : ''}\`GET /event-types\` lists all the types that you can get, with their JSON Schemas. An endpoint also gets ${code(TEST_EVENT_TYPE)} when you ask for a test.`;
  yield types.length > 2 && index.join(', ');
  for (const type of types) yield* describeType(type);
}

export const eventTypes = ({ types }: Reader): Section => ({ title: 'Event types', blocks: describeTypes(types) });
