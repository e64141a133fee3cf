import type { AuditEntry } from '@hookline/client';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { EVERY, useAnswer } from '../../api/queries.ts';
import { useFilters } from '../../components/address.ts';
import { AuditTable } from '../../components/AuditTable.tsx';
import { Card } from '../../components/Card.tsx';
import { ChoiceFilter, FilterBar, TextFilter, TimeFilters } from '../../components/Filters.tsx';
import { LoadedPage } from '../../components/LoadedPage.tsx';
import { PageHeader } from '../../components/PageHeader.tsx';
import { Pager, usePageQuery } from '../../components/Pager.tsx';
import { actionName } from '../../text/audit.ts';
import { AUDITED_ACTIONS } from './audited-actions.ts';

const FILTERS = ['action', 'workspace_id', 'actor_id', 'target_id', 'since', 'until'];

/** An entry outlives its target, so it links to the target's other entries. A cancellation has a page that lasts. */
function targetOf({ action, workspace_id, target_id }: AuditEntry): ReactNode {
  const link = (path: string, name: string, id: string): ReactNode => (
    <Link className="mono" to={`${path}?${new URLSearchParams({ [name]: id })}`}>
      {id}
    </Link>
  );
  const isCancellation = action === 'createCancellation';
  return (
    <>
      {target_id &&
        target_id !== workspace_id &&
        (isCancellation ? link('/incidents', 'cancellation', target_id) : link('/audit', 'target_id', target_id))}
      {workspace_id && target_id && target_id !== workspace_id && ' in '}
      {workspace_id && link('/audit', 'workspace_id', workspace_id)}
    </>
  );
}

export function AuditLogPage(): ReactNode {
  const [filters] = useFilters(...FILTERS);
  const log = useAnswer('GET /audit-log', { query: { ...filters, ...usePageQuery() } }, EVERY.seldom);
  return (
    <>
      <PageHeader
        title="Audit log"
        summary="Who changed what and who read payloads, in all workspaces, newest first. Secrets are masked."
      />
      <Card flush>
        <FilterBar names={FILTERS}>
          <ChoiceFilter name="action" label="Change">
            <option value="">Any</option>
            {AUDITED_ACTIONS.map(({ subject, actions }) => (
              <optgroup key={subject} label={subject}>
                {actions.map((action) => (
                  <option key={action} value={action}>
                    {actionName(action)}
                  </option>
                ))}
              </optgroup>
            ))}
          </ChoiceFilter>
          <TextFilter name="workspace_id" label="Workspace ID" placeholder="Any" />
          <TextFilter name="actor_id" label="ID of the key or person" placeholder="Any" />
          <TextFilter name="target_id" label="ID of what was changed" placeholder="Any" />
          <TimeFilters />
        </FilterBar>
        <LoadedPage query={log}>
          {(page) => (
            <>
              <AuditTable entries={page.data} target={targetOf} />
              <Pager page={page} />
            </>
          )}
        </LoadedPage>
      </Card>
    </>
  );
}
