import type { PendingCount } from '@hookline/client';
import { warnOfUnseenTypes } from '@hookline/client/unseen-types';
import type { ReactNode } from 'react';
import { useApi } from '../../api/ApiProvider.tsx';
import type { Entries } from '../../components/entries.ts';
import { Input } from '../../components/Fields.tsx';
import { Form } from '../../components/Form.tsx';
import { countPending, describeScope, readScope } from './scope.ts';
import { ScopeFields } from './ScopeFields.tsx';

export function FreezeForm({ close }: { close: () => void }): ReactNode {
  const api = useApi();
  const freeze = async (entries: Entries): Promise<void> => {
    const body = { ...readScope(entries), reason: entries.text('reason') || null };
    if (!entries.has('confirmed')) {
      const [pending, warning] = await Promise.all([
        api.request('POST /freezes', { body: { ...body, dry_run: true } }) as Promise<PendingCount>,
        warnOfUnseenTypes(api, body),
      ]);
      const effect = `This holds ${countPending(pending)}, and all new ones, of ${describeScope(body)}.`;
      entries.confirm(warning ? `${warning} ${effect}` : effect, warning ? 'Freeze anyway' : 'Freeze now');
    }
    await api.request('POST /freezes', { body });
    close();
  };
  return (
    <Form submit="Count deliveries" onSubmit={freeze} onCancel={close}>
      <p className="muted">
        No attempt starts for a matching delivery until the freeze is lifted. Publishing goes on, and nothing is lost.
      </p>
      <ScopeFields />
      <Input name="reason" label="Reason" placeholder="Optional" hint="Other operators see it. Customers do not." />
    </Form>
  );
}
