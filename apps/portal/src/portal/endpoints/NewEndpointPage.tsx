import type { Answer } from '@hookline/client';
import { useState, type ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { useApi } from '../../api/ApiProvider.tsx';
import { useCatalogue } from '../../api/queries.ts';
import { Card } from '../../components/Card.tsx';
import type { Entries } from '../../components/entries.ts';
import { Form } from '../../components/Form.tsx';
import { PageHeader } from '../../components/PageHeader.tsx';
import { readSettings } from './endpoint-settings.ts';
import { EndpointFields } from './EndpointFields.tsx';
import { EndpointLimit } from './EndpointLimit.tsx';
import { NewKey } from './NewKey.tsx';
import { warnOfUnknownTypes } from './unknown-types.ts';
import { VerifySnippet } from './VerifySnippet.tsx';

const BACK = { to: '/', label: 'Endpoints' };

export function NewEndpointPage(): ReactNode {
  const api = useApi();
  const navigate = useNavigate();
  const catalogue = useCatalogue().data;
  const [created, setCreated] = useState<Answer<'POST /webhook-endpoints'>>();

  const create = async (entries: Entries): Promise<void> => {
    const settings = readSettings(entries);
    const warning = warnOfUnknownTypes(settings.events, catalogue);
    if (warning) entries.confirm(warning, 'Add it anyway');
    const own = { format: entries.text('format') || undefined, secret: entries.text('secret') || undefined };
    setCreated(await api.request('POST /webhook-endpoints', { body: { ...settings, ...own } }));
    scrollTo(0, 0);
  };

  if (created) {
    return (
      <div className="narrow stack">
        <PageHeader title="Endpoint added" summary={created.url} />
        <Card>
          <NewKey keys={created} onDone={() => navigate(`/endpoints/${created.id}`, { replace: true })}>
            <VerifySnippet endpoint={created} />
          </NewKey>
        </Card>
      </div>
    );
  }
  return (
    <div className="narrow stack">
      <PageHeader title="Add endpoint" back={BACK} />
      <EndpointLimit />
      <Card>
        <Form submit="Add endpoint" onSubmit={create} onCancel={() => navigate(BACK.to, { replace: true })}>
          <EndpointFields />
        </Form>
      </Card>
    </div>
  );
}
