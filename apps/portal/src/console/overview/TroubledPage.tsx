import type { ReactNode } from 'react';
import { EVERY, useAnswer } from '../../api/queries.ts';
import { Card } from '../../components/Card.tsx';
import { Loaded } from '../../components/Loaded.tsx';
import { PageHeader } from '../../components/PageHeader.tsx';
import { Pager, usePageQuery } from '../../components/Pager.tsx';
import { countOf, formatCapped } from '../../text/numbers.ts';
import { TroubledTable } from './TroubledTable.tsx';

export function TroubledPage(): ReactNode {
  const troubled = useAnswer('GET /stats/troubled-endpoints', { query: usePageQuery() }, EVERY.often);
  const totals = troubled.data?.totals;
  const total = totals?.endpoints
    ? `${countOf(totals.endpoints, 'endpoint')}, with ${formatCapped(totals.pending, totals.capped)} pending in all`
    : undefined;
  return (
    <>
      <PageHeader
        title="Troubled endpoints"
        summary="Every endpoint that is failing now or has a backlog, the largest backlog first."
      />
      <Card title={total} flush>
        <Loaded query={troubled}>
          {(page) => (
            <>
              <TroubledTable endpoints={page.data} />
              <Pager page={page} />
            </>
          )}
        </Loaded>
      </Card>
    </>
  );
}
