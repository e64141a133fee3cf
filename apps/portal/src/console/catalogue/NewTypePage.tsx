import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { useApi } from '../../api/ApiProvider.tsx';
import { Card } from '../../components/Card.tsx';
import type { Entries } from '../../components/entries.ts';
import { Input } from '../../components/Fields.tsx';
import { Form } from '../../components/Form.tsx';
import { PageHeader } from '../../components/PageHeader.tsx';
import { FieldError } from '../../text/faults.ts';
import { CATALOGUE, pageOfType, readStored, saveType } from './definition.ts';
import { TypeFields } from './TypeFields.tsx';

export function NewTypePage(): ReactNode {
  const api = useApi();
  const navigate = useNavigate();
  const add = async (entries: Entries): Promise<void> => {
    const name = entries.text('name');
    // The route replaces as readily as it adds.
    if (await readStored(api, name)) throw new FieldError('name', 'There is a type with this name already.');
    await saveType(api, name, entries);
    await navigate(pageOfType(name), { replace: true });
  };
  return (
    <div className="narrow stack">
      <PageHeader title="Add type" back={CATALOGUE} />
      <Card>
        <Form submit="Add type" onSubmit={add} onCancel={() => navigate(CATALOGUE.to, { replace: true })}>
          <Input name="name" label="Name" placeholder="invoice.paid" required />
          <TypeFields />
        </Form>
      </Card>
    </div>
  );
}
