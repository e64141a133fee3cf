import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { useApi } from '../../api/ApiProvider.tsx';
import { useCatalogue } from '../../api/queries.ts';
import { deliveryPath } from '../../components/DeliveryTable.tsx';
import { DialogButton } from '../../components/Dialog.tsx';
import type { Entries } from '../../components/entries.ts';
import { Select } from '../../components/Fields.tsx';
import { Form } from '../../components/Form.tsx';

/** For a workspace whose policy has `example_tests`. */
export function SendExample({ endpointId }: { endpointId: string }): ReactNode {
  const api = useApi();
  const navigate = useNavigate();
  const types = useCatalogue().data?.filter(({ example }) => example !== null) ?? [];
  if (types.length === 0) return null;
  const send = async (entries: Entries): Promise<void> => {
    const call = { params: { id: endpointId }, body: { event_type: entries.text('event_type') } };
    await navigate(deliveryPath(await api.request('POST /webhook-endpoints/{id}/test', call)));
  };
  return (
    <DialogButton label="Send example" title="Send an example event">
      {(close) => (
        <Form submit="Send" onSubmit={send} onCancel={close}>
          <Select
            name="event_type"
            label="Event type"
            hint="It is signed like a real one, and goes to this endpoint alone."
          >
            {types.map(({ name }) => (
              <option key={name}>{name}</option>
            ))}
          </Select>
        </Form>
      )}
    </DialogButton>
  );
}
