import type { AuditEntry } from '@hookline/contract';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { EVERY, useAnswer } from '../api/queries.ts';
import { useFilters } from '../components/address.ts';
import { AuditTable } from '../components/AuditTable.tsx';
import { Card } from '../components/Card.tsx';
import { FilterBar, TextFilter, TimeFilters } from '../components/Filters.tsx';
import { LoadedPage } from '../components/LoadedPage.tsx';
import { PageHeader } from '../components/PageHeader.tsx';
import { Pager, usePageQuery } from '../components/Pager.tsx';

const FILTERS = ['target_id', 'since', 'until'];

function targetOf({ target_id: id }: AuditEntry): ReactNode {
  if (!id?.startsWith('ep_')) return <code>{id}</code>;
  return (
    <Link className="mono" to={`/endpoints/${id}`}>
      {id}
    </Link>
  );
}

/** The names of a policy's fields are the operator's words, and mean nothing to a customer. */
function withoutPolicyFields(entry: AuditEntry): AuditEntry {
  if (!entry.changes?.policy) return entry;
  return { ...entry, changes: { ...entry.changes, policy: { from: null, to: 'set by your provider' } } };
}

export function AuditPage(): ReactNode {
  const [filters] = useFilters(...FILTERS);
  const log = useAnswer('GET /audit-log', { query: { ...filters, ...usePageQuery() } }, EVERY.seldom);
  return (
    <>
      <PageHeader title="Audit log" summary="Who changed what, newest first. Secrets are masked." />
      <Card flush>
        <FilterBar names={FILTERS}>
          <TextFilter name="target_id" label="ID of what was changed" placeholder="Any" />
          <TimeFilters />
        </FilterBar>
        <LoadedPage query={log}>
          {(page) => (
            <>
              <AuditTable entries={page.data.map(withoutPolicyFields)} target={targetOf} />
              <Pager page={page} />
            </>
          )}
        </LoadedPage>
      </Card>
    </>
  );
}
