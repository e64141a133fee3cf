import type { Freeze, PendingCount } from '@hookline/client';
import type { ReactNode } from 'react';
import { useApi } from '../../api/ApiProvider.tsx';
import { EVERY, useAnswer, useExactAnswer } from '../../api/queries.ts';
import { ConfirmButton } from '../../components/Dialog.tsx';
import { Empty } from '../../components/Empty.tsx';
import { Loaded } from '../../components/Loaded.tsx';
import { Pager, usePageQuery } from '../../components/Pager.tsx';
import { Table, type Column } from '../../components/Table.tsx';
import { Time } from '../../components/Time.tsx';
import { useRights } from '../rights.ts';
import { countPending, describeScope, scopeOf } from './scope.ts';

const COLUMNS: Column<Freeze>[] = [
  {
    title: 'Holds',
    className: 'main',
    cell: (freeze) => (
      <>
        Deliveries of {describeScope(freeze)}
        <div className="muted small">{freeze.reason}</div>
      </>
    ),
  },
  { title: 'Since', className: 'extra muted', cell: (freeze) => <Time at={freeze.created_at} /> },
];
const LIFT: Column<Freeze> = { title: 'Action', cell: (freeze) => <Lift freeze={freeze} /> };

export function FreezeList(): ReactNode {
  const { isAdmin, workspaces } = useRights();
  const freezes = useAnswer('GET /freezes', { query: usePageQuery() }, EVERY.often);
  return (
    <Loaded query={freezes}>
      {(page) => (
        <>
          <Table
            label="Freezes"
            rows={page.data}
            keyOf={(freeze) => freeze.id}
            empty={
              workspaces ? (
                <Empty title="None of your workspaces has its own freeze">
                  A freeze over all workspaces is not shown to you.
                </Empty>
              ) : (
                <Empty title="Nothing is frozen">A freeze holds deliveries back until it is lifted.</Empty>
              )
            }
            columns={isAdmin ? [...COLUMNS, LIFT] : COLUMNS}
          />
          <Pager page={page} />
        </>
      )}
    </Loaded>
  );
}

function Lift({ freeze }: { freeze: Freeze }): ReactNode {
  const api = useApi();
  return (
    <ConfirmButton
      label="Lift"
      title="Lift this freeze?"
      submit="Lift freeze"
      onSubmit={() => api.request('DELETE /freezes/{id}', { params: { id: freeze.id } })}
    >
      <Waiting freeze={freeze} />
    </ConfirmButton>
  );
}

/** Counts only while the question is open. */
function Waiting({ freeze }: { freeze: Freeze }): ReactNode {
  return (
    <Loaded query={useExactAnswer('POST /freezes', { body: { ...scopeOf(freeze), dry_run: true } })}>
      {(pending) => (
        <p>
          It holds {countPending(pending as PendingCount)} of {describeScope(freeze)}. Lifting it sends what no other
          freeze holds, so first cancel any that are wrong.
        </p>
      )}
    </Loaded>
  );
}
