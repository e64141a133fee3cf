import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useAnswer } from '../../api/queries.ts';
import { Badge } from '../../components/Badge.tsx';
import { Card } from '../../components/Card.tsx';
import { Loaded } from '../../components/Loaded.tsx';
import { PageHeader } from '../../components/PageHeader.tsx';
import { Pager, usePageQuery } from '../../components/Pager.tsx';
import { Table } from '../../components/Table.tsx';
import { useRights } from '../rights.ts';

export function FormatsPage(): ReactNode {
  const formats = useAnswer('GET /formats', { query: usePageQuery() });
  return (
    <>
      <PageHeader title="Formats" summary="What a delivery looks like: its body, what is signed, and its headers.">
        {useRights().isAdmin && (
          <Link className="button primary" to="/new-format">
            Add format
          </Link>
        )}
      </PageHeader>
      <Card flush>
        <Loaded query={formats}>
          {(page) => (
            <>
              <Table
                label="Formats"
                rows={page.data}
                keyOf={(format) => format.name}
                empty={null}
                columns={[
                  {
                    title: 'Name',
                    className: 'main',
                    cell: ({ name, built_in }) => (
                      <>
                        <Link className="row-link" to={`/formats/${name}`}>
                          {name}
                        </Link>{' '}
                        {built_in && <Badge tone="neutral">Built in</Badge>}
                      </>
                    ),
                  },
                  { title: 'Signs', className: 'extra name', cell: ({ signed }) => <code>{signed}</code> },
                  { title: 'Algorithm', cell: ({ algorithm }) => algorithm },
                  { title: 'Encoding', className: 'extra', cell: ({ encoding }) => encoding },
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
