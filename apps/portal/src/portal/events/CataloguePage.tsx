import type { EventType } from '@hookline/client';
import { dateForVersion, schemaFields, type SchemaField } from '@hookline/contract';
import { useState, type ReactNode } from 'react';
import { Link } from 'react-router';
import { exactField, type Exact } from '../../api/exact.ts';
import { useCatalogue } from '../../api/queries.ts';
import { changeDates, datesOf, shapeOf } from '../../api/shapes.ts';
import { Badge } from '../../components/Badge.tsx';
import { useFilters } from '../../components/address.ts';
import { Card } from '../../components/Card.tsx';
import { Empty } from '../../components/Empty.tsx';
import { ChoiceFilter, FilterBar, TextFilter } from '../../components/Filters.tsx';
import { Json } from '../../components/Json.tsx';
import { Loaded } from '../../components/Loaded.tsx';
import { PageHeader } from '../../components/PageHeader.tsx';
import { Table } from '../../components/Table.tsx';
import { holds } from '../../text/lists.ts';
import { useSession } from '../session.ts';

export function CataloguePage(): ReactNode {
  const catalogue = useCatalogue();
  const { payloadVersion: own } = useSession();
  const [{ q = '', version = own }] = useFilters('q', 'version');
  const dates = changeDates(catalogue.data ?? []);
  const others = [...new Set([...dates.filter((date) => date > own), version])].filter((date) => date !== own).sort();
  return (
    <>
      <PageHeader title="Event types" summary="What an endpoint can listen for, and the data that each event holds." />
      <Card flush>
        <FilterBar names={['q', 'version']}>
          <TextFilter name="q" label="Name or description" placeholder="Any" />
          {others.length > 0 && (
            <ChoiceFilter name="version" label="Payload version">
              <option value="">{own} (yours)</option>
              {others.map((date) => (
                <option key={date}>{date}</option>
              ))}
            </ChoiceFilter>
          )}
        </FilterBar>
        <Loaded query={catalogue}>
          {(types) => {
            const found = types.filter((type) => holds([type.name, type.description], q));
            if (found.length > 0)
              return found.map((type) => <TypeEntry key={type.name} type={type} version={version} />);
            if (types.length > 0) return <Empty title="No type matches">Try another word.</Empty>;
            return <Empty title="No types are described yet">An endpoint can still listen for any type by name.</Empty>;
          }}
        </Loaded>
      </Card>
    </>
  );
}

interface TypeProps {
  type: Exact<EventType>;
  version: string;
}

function TypeEntry({ type, version }: TypeProps): ReactNode {
  // A catalogue may hold hundreds of types, so an example is laid out only when it is asked for.
  const [open, setOpen] = useState(false);
  return (
    <details className="list-item" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <strong className="mono list-item-name">{type.name}</strong>
        {type.deprecated && <Badge tone="warning">Deprecated</Badge>}
        <span className="muted list-item-text">{type.description}</span>
      </summary>
      {open && <TypeContent type={type} version={version} />}
    </details>
  );
}

function typeText({ type, isRequired }: SchemaField): string {
  return [type, !isRequired && 'optional'].filter(Boolean).join(', ');
}

function TypeContent({ type, version }: TypeProps): ReactNode {
  const shape = shapeOf(type, version);
  const nextChange = dateForVersion(datesOf(type), version);
  const example = exactField(shape, 'example');
  const schema = exactField(shape, 'schema');
  return (
    <div className="stack">
      {nextChange && (
        <p className="muted">
          This is the shape for payload version {version}. Version {nextChange} changes it.
        </p>
      )}
      <Table
        label={`Fields of ${type.name}`}
        rows={schemaFields(shape.schema)}
        keyOf={(field) => field.path}
        empty={null}
        columns={[
          {
            title: 'Field',
            className: 'wrapped',
            cell: (field) => (
              <>
                <code>{field.path}</code>
                <div className="compact-only">
                  <div className="muted">{typeText(field)}</div>
                  {field.description}
                </div>
              </>
            ),
          },
          { title: 'Type', className: 'extra wrapped muted', cell: typeText },
          { title: 'Description', className: 'extra wrapped', cell: (field) => field.description },
        ]}
      />
      <div className="field-grid">
        {example ? <Json label="Example" text={example} /> : <p className="muted">There is no example.</p>}
        {schema && <Json label="JSON Schema" text={schema} />}
      </div>
      <Link to={`/events?${new URLSearchParams({ type: type.name }).toString()}`}>Recent events of this type</Link>
    </div>
  );
}
