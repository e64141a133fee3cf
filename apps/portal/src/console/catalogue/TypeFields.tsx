import type { EventType } from '@hookline/client';
import { useState, type ReactNode } from 'react';
import { exactField, type Exact } from '../../api/exact.ts';
import { Choice, Input, TextArea } from '../../components/Fields.tsx';
import { indentJson } from '../../text/json.ts';
import { audienceOf, type Audience } from './definition.ts';

const AUDIENCES: [Audience, string, string][] = [
  ['all', 'Everyone', 'It is also in the public guide and reference.'],
  ['some', 'Some workspaces', 'It is in no public document.'],
  ['none', 'No customer', 'It is hidden.'],
];

/** Of a type that is being edited, or else of a new one. */
export function TypeFields({ type }: { type?: Exact<EventType> }): ReactNode {
  const [audience, setAudience] = useState(audienceOf(type ?? {}));
  const json = (name: 'schema' | 'example' | 'before'): string => indentJson((type && exactField(type, name)) ?? '');
  return (
    <>
      <TextArea
        name="description"
        rows={2}
        label="Description"
        hint="When it is sent. Your customers read this."
        spellCheck
        defaultValue={type?.description}
      />
      <TextArea
        name="schema"
        label="JSON Schema"
        hint="Optional. An event whose data breaks it is refused."
        rows={10}
        defaultValue={json('schema')}
      />
      <TextArea
        name="example"
        label="Example"
        hint="Optional. The data of one event, as JSON."
        rows={6}
        defaultValue={json('example')}
      />
      <TextArea
        name="before"
        label="Earlier shapes"
        hint="Optional. By date, the schema and example for customers whose payload version is before it."
        placeholder='{"2027-03-01": {"schema": {"type": "object"}, "example": {}}}'
        rows={type?.before ? 10 : 3}
        defaultValue={json('before')}
      />
      <fieldset>
        <legend>Who sees it</legend>
        {AUDIENCES.map(([value, label, hint]) => (
          <Choice
            key={value}
            type="radio"
            name="audience"
            {...{ value, label, hint }}
            checked={audience === value}
            onChange={() => setAudience(value)}
          />
        ))}
        <div hidden={audience !== 'some'}>
          <Input
            name="workspaces"
            label="Workspaces"
            hint="IDs, or prefixes such as beta_*, separated by commas."
            defaultValue={type && audienceOf(type) === 'some' ? type.workspaces?.join(', ') : ''}
          />
        </div>
        <p className="hint">This is only about the catalogue. An event that you publish is delivered all the same.</p>
      </fieldset>
      <Choice
        name="deprecated"
        label="Deprecated"
        hint="It is marked wherever it is listed, and is still sent."
        defaultChecked={type?.deprecated}
      />
    </>
  );
}
