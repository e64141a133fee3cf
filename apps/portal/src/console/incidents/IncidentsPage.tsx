import type { ReactNode } from 'react';
import { useFilters } from '../../components/address.ts';
import { Card } from '../../components/Card.tsx';
import { DialogButton } from '../../components/Dialog.tsx';
import { PageHeader } from '../../components/PageHeader.tsx';
import { useRights } from '../rights.ts';
import { CancelForm } from './CancelForm.tsx';
import { CancellationProgress } from './CancellationProgress.tsx';
import { FreezeForm } from './FreezeForm.tsx';
import { FreezeList } from './FreezeList.tsx';

export function IncidentsPage(): ReactNode {
  const { isAdmin } = useRights();
  const [{ cancellation }, change] = useFilters('cancellation');
  return (
    <>
      <PageHeader title="Incidents" summary="A freeze holds deliveries, and loses none. A cancellation ends them.">
        {isAdmin && (
          <>
            <DialogButton label="Freeze" title="Freeze deliveries" className="primary">
              {(close) => <FreezeForm close={close} />}
            </DialogButton>
            <DialogButton label="Cancel deliveries" title="Cancel pending deliveries" className="danger">
              {(close) => <CancelForm close={close} onStarted={(id) => change({ cancellation: id })} />}
            </DialogButton>
          </>
        )}
      </PageHeader>
      {cancellation && <CancellationProgress key={cancellation} id={cancellation} />}
      <Card title="Freezes" flush>
        <FreezeList />
      </Card>
    </>
  );
}
