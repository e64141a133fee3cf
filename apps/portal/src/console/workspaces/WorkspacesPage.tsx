import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useAnswer } from '../../api/queries.ts';
import { useFilters } from '../../components/address.ts';
import { Card } from '../../components/Card.tsx';
import { Empty } from '../../components/Empty.tsx';
import { FilterBar, TextFilter } from '../../components/Filters.tsx';
import { Loaded } from '../../components/Loaded.tsx';
import { PageHeader } from '../../components/PageHeader.tsx';
import { Pager, usePageQuery } from '../../components/Pager.tsx';
import { Table } from '../../components/Table.tsx';
import { Time } from '../../components/Time.tsx';
import { useRights } from '../rights.ts';

export function WorkspacesPage(): ReactNode {
  const [filters] = useFilters('q');
  const workspaces = useAnswer('GET /workspaces', { query: { ...filters, ...usePageQuery() } });
  return (
    <>
      <PageHeader title="Workspaces" summary="One for each customer, with its own endpoints, keys and policy.">
        {useRights().canManage && (
          <Link className="button primary" to="/new-workspace">
            Create workspace
          </Link>
        )}
      </PageHeader>
      <Card flush>
        <FilterBar names={['q']}>
          <TextFilter name="q" label="Name or ID" placeholder="Any" />
        </FilterBar>
        <Loaded query={workspaces}>
          {(page) => (
            <>
              <Table
                label="Workspaces"
                rows={page.data}
                keyOf={(workspace) => workspace.id}
                empty={<Empty title="No workspace found">Try another name, or create one.</Empty>}
                columns={[
                  {
                    title: 'Name',
                    className: 'main',
                    cell: ({ id, name }) => (
                      <Link className="row-link" to={`/workspaces/${id}`}>
                        {name}
                      </Link>
                    ),
                  },
                  { title: 'ID', className: 'name', cell: ({ id }) => <code>{id}</code> },
                  {
                    title: 'Contact',
                    className: 'extra name muted',
                    cell: ({ contact_email }) => contact_email ?? '–',
                  },
                  { title: 'Preset', className: 'extra', cell: ({ preset }) => preset },
                  { title: 'Created', className: 'extra muted', cell: ({ created_at }) => <Time at={created_at} /> },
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
