import type { Usage } from '@hookline/client';
import { useState, type ReactNode } from 'react';
import { useApi } from '../../api/ApiProvider.tsx';
import { useAction, useAnswer } from '../../api/queries.ts';
import { ActionButton } from '../../components/ActionButton.tsx';
import { useFilters } from '../../components/address.ts';
import { Card } from '../../components/Card.tsx';
import { Empty } from '../../components/Empty.tsx';
import { ErrorNotice } from '../../components/ErrorNotice.tsx';
import { ChoiceFilter, FilterBar, TextFilter } from '../../components/Filters.tsx';
import { Loaded } from '../../components/Loaded.tsx';
import { PageHeader } from '../../components/PageHeader.tsx';
import { Pager, usePageQuery } from '../../components/Pager.tsx';
import { Table, type Column } from '../../components/Table.tsx';
import { formatCount } from '../../text/numbers.ts';
import { WorkspaceName } from '../WorkspaceName.tsx';
import { downloadUsage } from './download.ts';
import { periodsUpTo } from './periods.ts';

const COLUMNS: Column<Usage>[] = [
  {
    title: 'Workspace',
    className: 'main',
    cell: ({ workspace_id, day, attempts }) => (
      <>
        <WorkspaceName id={workspace_id} />
        <div className="compact-only muted small">
          <time>{day}</time> · Attempts: {formatCount(attempts)}
        </div>
      </>
    ),
  },
  { title: 'Day', className: 'extra', cell: ({ day }) => <time>{day}</time> },
  { title: 'Events', className: 'number', cell: ({ events }) => formatCount(events) },
  { title: 'Deliveries', className: 'number', cell: ({ deliveries }) => formatCount(deliveries) },
  { title: 'Attempts', className: 'number extra', cell: ({ attempts }) => formatCount(attempts) },
];

export function UsagePage(): ReactNode {
  const api = useApi();
  const [{ workspace_id, period }] = useFilters('workspace_id', 'period');
  const [periods] = useState(() => periodsUpTo(new Date()));
  const { name, since, until } = periods.find((each) => each.name === period) ?? periods[0]!;
  const filters = { workspace_id, since, until };
  const usage = useAnswer('GET /usage', { query: { ...filters, ...usePageQuery() } });
  // Apart, so that it is not added up again for each page.
  const totals = useAnswer('GET /usage', { query: { ...filters, limit: 1, expand: 'totals' } }).data?.totals;
  const download = useAction(() => downloadUsage(api, filters, `hookline-usage-${name}.csv`));
  return (
    <>
      <PageHeader title="Usage" summary="For each workspace and UTC day. It is kept for 400 days, whatever is purged.">
        <ActionButton action={download} className="primary">
          Download CSV
        </ActionButton>
      </PageHeader>
      <ErrorNotice error={download.error} title="Nothing was downloaded" />
      {totals && (
        <Card title="Totals" actions={<span className="muted small">Of the period and workspace chosen below</span>}>
          <dl className="figures">
            {Object.entries({ Events: totals.events, Deliveries: totals.deliveries, Attempts: totals.attempts }).map(
              ([title, count]) => (
                <div key={title}>
                  <dt>{title}</dt>
                  <dd>{formatCount(count)}</dd>
                </div>
              ),
            )}
          </dl>
        </Card>
      )}
      <Card flush>
        <FilterBar names={['period', 'workspace_id']}>
          <ChoiceFilter name="period" label="Period">
            {periods.map((each, index) => (
              <option key={each.name} value={index === 0 ? '' : each.name}>
                {each.label}
              </option>
            ))}
          </ChoiceFilter>
          <TextFilter name="workspace_id" label="Workspace ID" placeholder="Any" />
        </FilterBar>
        <Loaded query={usage}>
          {(page) => (
            <>
              <Table
                label="Usage"
                rows={page.data}
                keyOf={(row) => `${row.day} ${row.workspace_id}`}
                empty={<Empty title="No usage found">Nothing was published or sent in this period.</Empty>}
                columns={COLUMNS}
              />
              <Pager page={page} />
            </>
          )}
        </Loaded>
      </Card>
    </>
  );
}
