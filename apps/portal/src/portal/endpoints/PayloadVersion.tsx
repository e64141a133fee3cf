import type { Endpoint, EventType } from '@hookline/client';
import { dateForVersion, dayOf, matchesType } from '@hookline/contract';
import { useState, type ReactNode } from 'react';
import { Link } from 'react-router';
import { useApi } from '../../api/ApiProvider.tsx';
import { useCatalogue } from '../../api/queries.ts';
import { changeDates, datesOf } from '../../api/shapes.ts';
import { DialogButton } from '../../components/Dialog.tsx';
import { Fact } from '../../components/Facts.tsx';
import { Select } from '../../components/Fields.tsx';
import { Form } from '../../components/Form.tsx';
import { Notice } from '../../components/Notice.tsx';
import { Tags } from '../../components/Tags.tsx';
import { useSession } from '../session.ts';

/** Left out for as long as no type has ever changed its shape. */
export function PayloadVersion({ endpoint }: { endpoint: Endpoint }): ReactNode {
  const { payloadVersion: ofWorkspace, canWrite } = useSession();
  const types = useCatalogue().data ?? [];
  const dates = changeDates(types);
  if (dates.length === 0 && endpoint.payload_version === null) return null;
  const version = endpoint.payload_version ?? ofWorkspace;
  const reached = dates.filter((date) => date <= dayOf(new Date()) && (date > version || date > ofWorkspace));
  // The earlier ones are offered too, so that a move can be taken back.
  const choices = [...new Set([...reached, ofWorkspace])]
    .filter((date) => date !== version)
    .sort()
    .reverse();
  return (
    <Fact name="Payload version">
      <Link to={`/event-types?version=${version}`}>{version}</Link>{' '}
      {canWrite && choices.length > 0 && (
        <DialogButton label="Change version" title="Change the payload version" className="quiet">
          {(close) => <MoveForm {...{ endpoint, version, choices, types, close }} />}
        </DialogButton>
      )}
    </Fact>
  );
}

interface MoveProps {
  endpoint: Endpoint;
  version: string;
  /** Newest first. */
  choices: string[];
  types: EventType[];
  close: () => void;
}

function MoveForm({ endpoint, version, choices, types, close }: MoveProps): ReactNode {
  const api = useApi();
  const { payloadVersion: ofWorkspace } = useSession();
  const [chosen, setChosen] = useState(choices[0]!);
  const changing = types
    .filter((type) => dateForVersion(datesOf(type), version) !== dateForVersion(datesOf(type), chosen))
    .flatMap(({ name }) => (matchesType(endpoint.events, name) ? name : []));
  const readers = [endpoint.filter !== null && 'filter', endpoint.template !== null && 'template'].filter(Boolean);
  const move = async (): Promise<void> => {
    const body = { payload_version: chosen === ofWorkspace ? null : chosen };
    await api.request('PATCH /webhook-endpoints/{id}', { params: { id: endpoint.id }, body });
    close();
  };
  return (
    <Form submit="Move endpoint" onSubmit={move} onCancel={close}>
      <Select
        name="payload_version"
        label="Payload version"
        hint="It applies from the next attempt on, also to retries and to events that are sent again."
        value={chosen}
        onChange={(event) => setChosen(event.target.value)}
      >
        {choices.map((date) => (
          <option key={date} value={date}>
            {date === ofWorkspace ? `${date} (your default)` : date}
          </option>
        ))}
      </Select>
      {changing.length === 0 ? (
        <p>No type that this endpoint listens for changes its shape.</p>
      ) : (
        <p>
          Make sure that your server takes the other shape of <Tags names={changing} most={20} />
        </p>
      )}
      {changing.length > 0 && readers.length > 0 && (
        <Notice tone="warning">
          <p>The endpoint's {readers.join(' and ')} will read that shape too. Check the paths there.</p>
        </Notice>
      )}
    </Form>
  );
}
