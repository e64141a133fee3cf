import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useCatalogue } from '../../api/queries.ts';
import { datesOf } from '../../api/shapes.ts';
import { useFilters } from '../../components/address.ts';
import { Card } from '../../components/Card.tsx';
import { Empty } from '../../components/Empty.tsx';
import { FilterBar, TextFilter } from '../../components/Filters.tsx';
import { Loaded } from '../../components/Loaded.tsx';
import { PageHeader } from '../../components/PageHeader.tsx';
import { Table } from '../../components/Table.tsx';
import { holds } from '../../text/lists.ts';
import { useRights } from '../rights.ts';
import { pageOfType } from './definition.ts';
import { TypeBadges } from './TypeBadges.tsx';

export function TypesPage(): ReactNode {
  const catalogue = useCatalogue();
  const [{ q = '' }] = useFilters('q');
  return (
    <>
      <PageHeader title="Event types" summary="The catalogue that your customers see in the portal and the guide.">
        {useRights().isAdmin && (
          <Link className="button primary" to="/new-event-type">
            Add type
          </Link>
        )}
      </PageHeader>
      <Card flush>
        <FilterBar names={['q']}>
          <TextFilter name="q" label="Name or description" placeholder="Any" />
        </FilterBar>
        <Loaded query={catalogue}>
          {(types) => (
            <Table
              label="Event types"
              rows={types.filter((type) => holds([type.name, type.description], q))}
              keyOf={(type) => type.name}
              empty={
                types.length > 0 ? (
                  <Empty title="No type matches">Try another word.</Empty>
                ) : (
                  <Empty title="No types are described yet">
                    Add one here, or many from a file with hookline apply.
                  </Empty>
                )
              }
              columns={[
                {
                  title: 'Name',
                  className: 'wrapped',
                  cell: (type) => (
                    <>
                      <Link className="row-link mono" to={pageOfType(type.name)}>
                        {type.name}
                      </Link>{' '}
                      <TypeBadges type={type} />
                    </>
                  ),
                },
                { title: 'Description', className: 'extra wrapped muted', cell: ({ description }) => description },
                { title: 'Schema', className: 'extra', cell: ({ schema }) => (schema === null ? 'None' : 'Checked') },
                { title: 'New shape on', className: 'extra', cell: (type) => datesOf(type).at(-1) },
              ]}
            />
          )}
        </Loaded>
      </Card>
    </>
  );
}
