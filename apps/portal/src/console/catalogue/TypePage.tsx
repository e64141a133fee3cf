import type { EventType } from '@hookline/client';
import { useRef, type ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { useApi } from '../../api/ApiProvider.tsx';
import { exactField, type Exact } from '../../api/exact.ts';
import { useExactAnswer } from '../../api/queries.ts';
import { useFilters } from '../../components/address.ts';
import { Card } from '../../components/Card.tsx';
import { ConfirmButton } from '../../components/Dialog.tsx';
import type { Entries } from '../../components/entries.ts';
import { Fact, Facts } from '../../components/Facts.tsx';
import { Form } from '../../components/Form.tsx';
import { Json } from '../../components/Json.tsx';
import { Loaded } from '../../components/Loaded.tsx';
import { PageHeader } from '../../components/PageHeader.tsx';
import { Tags } from '../../components/Tags.tsx';
import { useRights } from '../rights.ts';
import { CATALOGUE, readStored, saveType } from './definition.ts';
import { TypeBadges } from './TypeBadges.tsx';
import { TypeFields } from './TypeFields.tsx';

const JSON_FIELDS = [
  ['schema', 'JSON Schema'],
  ['example', 'Example'],
  ['before', 'Earlier shapes'],
] as const;

export function TypePage(): ReactNode {
  const [{ name = '' }] = useFilters('name');
  const { isAdmin } = useRights();
  return (
    <div className="narrow stack">
      <Loaded query={useExactAnswer('GET /event-types/{name}', { params: { name } })} page>
        {(type) => (
          <>
            <PageHeader title={name} back={CATALOGUE} badge={<TypeBadges type={type} />}>
              {isAdmin && <DeleteType type={type} />}
            </PageHeader>
            <Card>{isAdmin ? <EditType key={name} type={type} /> : <TypeFacts type={type} />}</Card>
          </>
        )}
      </Loaded>
    </div>
  );
}

/** A type is saved whole, and so never over someone else's change. */
function EditType({ type }: { type: Exact<EventType> }): ReactNode {
  const api = useApi();
  const known = useRef(type.json);
  const save = async (entries: Entries): Promise<void> => {
    if ((await readStored(api, type.name)) !== known.current)
      throw new Error('This type has been changed since you opened it. Copy your text, and reload.');
    known.current = await saveType(api, type.name, entries);
  };
  return (
    <Form submit="Save type" done="Saved" onSubmit={save}>
      <TypeFields type={type} />
    </Form>
  );
}

function TypeFacts({ type }: { type: Exact<EventType> }): ReactNode {
  return (
    <div className="stack">
      <Facts>
        <Fact name="Description">{type.description}</Fact>
        <Fact name="Seen by">{type.workspaces ? <Tags names={type.workspaces} /> : 'Everyone'}</Fact>
      </Facts>
      {JSON_FIELDS.map(([name, label]) => {
        const text = exactField(type, name);
        return text && <Json key={name} label={label} text={text} />;
      })}
    </div>
  );
}

function DeleteType({ type: { name, before } }: { type: EventType }): ReactNode {
  const api = useApi();
  const navigate = useNavigate();
  const remove = async (): Promise<void> => {
    await api.request('DELETE /event-types/{name}', { params: { name } });
    await navigate(CATALOGUE.to, { replace: true });
  };
  return (
    <ConfirmButton label="Delete" title="Delete this type?" submit="Delete type" onSubmit={remove}>
      <p>
        Its events are no longer checked, or are refused if this server takes only types in the catalogue.
        {before && ' Nothing will then keep a new shape from reaching an old customer.'} To retire a type, deprecate or
        hide it instead.
      </p>
    </ConfirmButton>
  );
}
