import type { Overview } from '@hookline/contract';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { EVERY, useAnswer } from '../../api/queries.ts';
import { Card } from '../../components/Card.tsx';
import { Chart } from '../../components/Chart.tsx';
import { Loaded } from '../../components/Loaded.tsx';
import { PageHeader } from '../../components/PageHeader.tsx';
import { RangePicker, useRange } from '../../components/RangePicker.tsx';
import { countOf } from '../../text/numbers.ts';
import { useRights } from '../rights.ts';
import { BacklogFigures } from './BacklogFigures.tsx';
import { FirstDelivery } from './FirstDelivery.tsx';
import { ServiceNotices } from './ServiceNotices.tsx';
import { TroubledTable } from './TroubledTable.tsx';

const MOST_TROUBLED = 10;

function running({ workers, janitors }: Overview): string {
  const counts = [workers && countOf(workers, 'worker'), janitors && countOf(janitors, 'janitor')].filter(Boolean);
  return counts.length > 0 ? `${counts.join(' and ')} running.` : '';
}

export function OverviewPage(): ReactNode {
  const { isAdmin, workspaces } = useRights();
  const query = useAnswer('GET /stats/overview', { query: { range: useRange() } }, EVERY.often);
  return (
    <>
      <PageHeader
        title="Overview"
        summary={`${workspaces ? 'Your' : 'All'} workspaces. ${query.data ? running(query.data) : ''}`}
      />
      <Loaded query={query}>
        {(overview) => (
          <>
            <ServiceNotices overview={overview} />
            {isAdmin && overview.throughput.delivered === 0 && <FirstDelivery />}
            <BacklogFigures backlog={overview.backlog} />
            <MostTroubled />
            <Card title="Throughput, in attempts" actions={<RangePicker />}>
              <Chart series={overview.throughput} />
            </Card>
          </>
        )}
      </Loaded>
    </>
  );
}

function MostTroubled(): ReactNode {
  const troubled = useAnswer('GET /stats/troubled-endpoints', { query: { limit: MOST_TROUBLED } }, EVERY.often);
  return (
    <Card title="Troubled endpoints" actions={troubled.data?.has_more && <Link to="/troubled">Show all</Link>} flush>
      <Loaded query={troubled}>{(page) => <TroubledTable endpoints={page.data} />}</Loaded>
    </Card>
  );
}
