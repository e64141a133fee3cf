import type { ReactNode } from 'react';
import { Navigate } from 'react-router';
import { useAnswer } from '../api/queries.ts';
import { useFilters } from '../components/address.ts';
import { Card } from '../components/Card.tsx';
import { Empty } from '../components/Empty.tsx';
import { LoadedPage } from '../components/LoadedPage.tsx';
import { PageHeader } from '../components/PageHeader.tsx';
import { Pager, usePageQuery } from '../components/Pager.tsx';
import { EventOutcome } from './EventOutcome.tsx';
import { FoundOwner, useOwner } from './FoundOwner.tsx';

/** Each hit reads its own deliveries. */
const HITS_PER_PAGE = 10;

export function SearchPage(): ReactNode {
  const [{ q }] = useFilters('q');
  return q ? <Hits key={q} q={q} /> : <Navigate to="/" replace />;
}

function Hits({ q }: { q: string }): ReactNode {
  const hits = useAnswer('GET /search', { query: { q, ...usePageQuery(HITS_PER_PAGE) } });
  const { data: owner, isPending } = useOwner(q);
  return (
    <>
      <PageHeader
        title={`What became of ${q}`}
        summary="Its events in every workspace that you can see, newest first."
      />
      {owner && <FoundOwner {...owner} />}
      <LoadedPage query={hits}>
        {(page) => (
          <>
            {page.data.length === 0 && !owner && !isPending && (
              <Card flush>
                <Empty title="No event found">
                  The search takes a whole ID of an event, delivery, endpoint or workspace, or a{' '}
                  <code>resource_id</code> or idempotency key. The event was never published, was published without this
                  ID or key, or is no longer kept.
                </Empty>
              </Card>
            )}
            {page.data.map((hit) => (
              <EventOutcome key={hit.id} workspaceId={hit.workspace_id} event={hit} />
            ))}
            <Pager page={page} />
          </>
        )}
      </LoadedPage>
    </>
  );
}
