import type { Endpoint } from '@hookline/client';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { EVERY, useAnswer } from '../../api/queries.ts';
import { Card } from '../../components/Card.tsx';
import { Empty } from '../../components/Empty.tsx';
import { Loaded } from '../../components/Loaded.tsx';
import { PageHeader } from '../../components/PageHeader.tsx';
import { Pager, usePageQuery } from '../../components/Pager.tsx';
import { EndpointBadge } from '../../components/StatusBadges.tsx';
import { Table } from '../../components/Table.tsx';
import { countOf, formatSuccessRate } from '../../text/numbers.ts';
import { useSession } from '../session.ts';
import { EndpointLimit, useIsFull } from './EndpointLimit.tsx';
import { useMissing } from './missing.ts';
import { Subscriptions } from './Subscriptions.tsx';
import { useWaiting } from './waiting.ts';

export function EndpointsPage(): ReactNode {
  const { canWrite } = useSession();
  const isFull = useIsFull();
  const endpoints = useAnswer('GET /webhook-endpoints', { query: usePageQuery() }, EVERY.seldom);
  const totals = useAnswer('GET /stats/endpoints', { query: { range: '24h' } }, EVERY.seldom);

  const successRate = ({ id }: Endpoint): ReactNode => {
    const counts = totals.data?.data.find((each) => each.endpoint_id === id) ?? { delivered: 0, failed: 0 };
    return (
      <>
        {formatSuccessRate(counts)}
        {totals.data && <div className="muted small">{countOf(counts.delivered + counts.failed, 'attempt')}</div>}
      </>
    );
  };

  return (
    <>
      <PageHeader title="Endpoints" summary="Each event is sent as a signed POST to the endpoints that listen for it.">
        {canWrite && !isFull && (
          <Link className="button primary" to="/endpoints/new">
            Add endpoint
          </Link>
        )}
      </PageHeader>
      <EndpointLimit />
      <Card flush>
        <Loaded query={endpoints}>
          {(page) => (
            <>
              <Table
                label="Endpoints"
                rows={page.data}
                keyOf={(endpoint) => endpoint.id}
                empty={<Empty title="No endpoints yet">An endpoint is a URL on your server that takes events.</Empty>}
                columns={[
                  { title: 'URL', className: 'main', cell: (endpoint) => <EndpointName endpoint={endpoint} /> },
                  {
                    title: 'Listens for',
                    className: 'extra',
                    cell: (endpoint) => <Subscriptions events={endpoint.events} most={2} />,
                  },
                  { title: 'Status', className: 'extra', cell: (endpoint) => <Status endpoint={endpoint} /> },
                  { title: 'Success, 24 h', className: 'number', cell: successRate },
                ]}
              />
              <Pager page={page} />
            </>
          )}
        </Loaded>
      </Card>
    </>
  );
}

function Status({ endpoint }: { endpoint: Endpoint }): ReactNode {
  return <EndpointBadge endpoint={endpoint} missing={useMissing(endpoint.id)} waiting={useWaiting(endpoint.id)} />;
}

function EndpointName({ endpoint }: { endpoint: Endpoint }): ReactNode {
  return (
    <>
      <Link className="row-link" to={`/endpoints/${endpoint.id}`}>
        {endpoint.url}
      </Link>
      <div className="muted clipped">{endpoint.description}</div>
      <div className="compact-only">
        <Status endpoint={endpoint} />
      </div>
    </>
  );
}
