import type { Endpoint } from '@hookline/client';
import { useRef, useState, type ReactNode } from 'react';
import { useNavigate, useParams } from 'react-router';
import { useApi } from '../../api/ApiProvider.tsx';
import { parseExact, type Exact } from '../../api/exact.ts';
import { useCatalogue, useExactAnswer } from '../../api/queries.ts';
import { Card } from '../../components/Card.tsx';
import type { Entries } from '../../components/entries.ts';
import { Form } from '../../components/Form.tsx';
import { Loaded } from '../../components/Loaded.tsx';
import { PageHeader } from '../../components/PageHeader.tsx';
import { useDestinationTypes } from './destination.ts';
import type { Changes } from './endpoint-settings.ts';
import { EndpointFields } from './EndpointFields.tsx';
import { planSave } from './plan-save.ts';
import { warnOfUnknownTypes } from './unknown-types.ts';

export function EditEndpointPage(): ReactNode {
  const { id = '' } = useParams();
  const query = useExactAnswer('GET /webhook-endpoints/{id}', { params: { id } });
  // A field that came later than its form would look edited.
  const types = useDestinationTypes();
  return (
    <div className="narrow stack">
      <PageHeader title="Edit endpoint" back={{ to: `/endpoints/${id}`, label: 'Endpoint' }} />
      <Card>
        <Loaded query={query}>
          {(endpoint) =>
            endpoint.destination ? (
              <Loaded query={types}>{() => <EditForm endpoint={endpoint} />}</Loaded>
            ) : (
              <EditForm endpoint={endpoint} />
            )
          }
        </Loaded>
      </Card>
    </div>
  );
}

function EditForm({ endpoint }: { endpoint: Exact<Endpoint> }): ReactNode {
  const api = useApi();
  const navigate = useNavigate();
  const [opened] = useState(endpoint);
  const sent = useRef<Changes[]>([]);
  const catalogue = useCatalogue().data;
  const params = { id: endpoint.id };
  const leave = (): unknown => navigate(`/endpoints/${endpoint.id}`, { replace: true });

  const save = async (entries: Entries): Promise<void> => {
    const latest = parseExact<Endpoint>(await api.requestText('GET /webhook-endpoints/{id}', { params }));
    const { body, replaced, removed } = planSave(entries, { opened, latest, sent: sent.current });
    const added = (body.events ?? []).filter((pattern) => !opened.events.includes(pattern));
    const warnings = [replaced, removed, warnOfUnknownTypes(added, catalogue)].filter(Boolean);
    if (warnings.length > 0)
      entries.confirm(warnings.join(' '), removed ? 'Save and remove them' : replaced ? 'Replace it' : 'Save anyway');
    sent.current.push(body);
    await api.request('PATCH /webhook-endpoints/{id}', { params, body });
    await leave();
  };

  return (
    <Form submit="Save" onSubmit={save} onCancel={leave}>
      <EndpointFields endpoint={endpoint} />
    </Form>
  );
}
