import type { EventType } from '@hookline/client';
import { useState, type ReactNode } from 'react';
import { useCatalogue } from '../../api/queries.ts';
import { Choice, Input } from '../../components/Fields.tsx';
import { holds } from '../../text/lists.ts';

type Option = Pick<EventType, 'name' | 'description' | 'deprecated'>;

/** A shorter catalogue is in view all at once. */
const SEARCH_FROM = 7;

export function TypePicker({ events }: { events: string[] }): ReactNode {
  const catalogue = useCatalogue();
  const [all, setAll] = useState(events.includes('*'));
  const [chosen] = useState(events.filter((pattern) => pattern !== '*'));
  // What is chosen does not wait for the catalogue, so the form can be saved without it.
  const described = catalogue.data ?? [];
  const others = chosen.filter((name) => !described.some((type) => type.name === name));
  const types = [...others.map((name) => ({ name, description: '', deprecated: false })), ...described];
  return (
    <fieldset>
      <legend>Listen for</legend>
      <Choice
        type="radio"
        name="listen"
        value="all"
        label="All events"
        hint="Also types that are added later."
        checked={all}
        onChange={() => setAll(true)}
      />
      <Choice
        type="radio"
        name="listen"
        value="some"
        label="Selected types"
        checked={!all}
        onChange={() => setAll(false)}
      />
      <div className="stack" hidden={all}>
        <TypeList types={types} chosen={chosen} />
      </div>
    </fieldset>
  );
}

function TypeList({ types, chosen }: { types: Option[]; chosen: string[] }): ReactNode {
  const [search, setSearch] = useState('');
  const matches = (type: Option): boolean => holds([type.name, type.description], search);
  return (
    <>
      {types.length >= SEARCH_FROM && (
        <input
          type="search"
          aria-label="Find a type"
          placeholder="Find a type"
          value={search}
          onChange={(event) => setSearch(event.target.value)}
          onKeyDown={(event) => event.key === 'Enter' && event.preventDefault()}
        />
      )}
      {types.length > 0 && (
        <div className="choice-list">
          {/* Hidden rather than left out, so that a ticked type stays in the form. */}
          {types.map((type) => (
            <Choice
              key={type.name}
              name="type"
              value={type.name}
              label={type.name}
              hint={type.deprecated ? `Deprecated. ${type.description}` : type.description}
              hidden={!matches(type)}
              defaultChecked={chosen.includes(type.name)}
            />
          ))}
          {!types.some(matches) && <p className="muted">No type matches.</p>}
        </div>
      )}
      <Input
        name="events"
        label={types.length > 0 ? 'Other types and prefixes' : 'Types and prefixes'}
        hint="Separated by commas. A prefix such as invoice.* covers later types too."
      />
    </>
  );
}
