import type { Cancellation, CancellationCount } from '@hookline/client';
import { warnOfUnseenTypes } from '@hookline/client/unseen-types';
import { useState, type ReactNode } from 'react';
import { useApi } from '../../api/ApiProvider.tsx';
import type { Entries } from '../../components/entries.ts';
import { Choice, Group, Input } from '../../components/Fields.tsx';
import { Form } from '../../components/Form.tsx';
import { TimeInput } from '../../components/TimeInput.tsx';
import { FieldError } from '../../text/faults.ts';
import { countOf } from '../../text/numbers.ts';
import { formatTime } from '../../text/times.ts';
import { countPending, describeScope, readScope } from './scope.ts';
import { ScopeFields } from './ScopeFields.tsx';

const ERASING = 'The payloads of all those events are erased, also of the delivered ones, which are not in this count.';

const ZONE = `In your time zone, ${Intl.DateTimeFormat().resolvedOptions().timeZone}.`;

function describeMissing({ missing, oldest_missing_at: oldest, capped }: CancellationCount): string | undefined {
  if (!oldest) return undefined;
  return `${capped ? 'at least ' : ''}${countOf(missing, 'missing event')}, the oldest from ${formatTime(oldest)}`;
}

interface CancelFormProps {
  close: () => void;
  onStarted: (id: string) => void;
}

export function CancelForm({ close, onStarted }: CancelFormProps): ReactNode {
  const api = useApi();
  const [since, setSince] = useState('');
  const [until, setUntil] = useState('');
  const cancel = async (entries: Entries): Promise<void> => {
    const conditions = {
      ...readScope(entries),
      endpoint_id: entries.text('endpoint_id') || undefined,
      since: since || undefined,
      until: until || undefined,
    };
    if (!Object.values(conditions).some(Boolean)) throw new Error('Fill in at least one condition.');
    const body = { ...conditions, erase: entries.has('erase') };
    if (!entries.has('confirmed')) {
      const [count, warning] = await Promise.all([
        api.request('POST /cancellations', { body: { ...body, dry_run: true } }) as Promise<CancellationCount>,
        warnOfUnseenTypes(api, body),
      ]);
      const missing = describeMissing(count);
      if (missing && !since)
        throw new FieldError(
          'since',
          `Say from when to cancel. Otherwise this would also write off ${missing}, and so is refused.`,
        );
      const sentences = [
        warning,
        `This ends ${countPending(count)}, and any that join before you confirm, of ${describeScope(body)}.`,
        missing && `It also writes off ${missing}.`,
        body.erase && ERASING,
      ];
      entries.confirm(
        sentences.filter(Boolean).join(' '),
        body.erase ? 'Cancel and erase for good' : 'Cancel them for good',
      );
    }
    onStarted(((await api.request('POST /cancellations', { body })) as Cancellation).id);
    close();
  };
  return (
    <Form submit="Count deliveries" onSubmit={cancel} onCancel={close} cancel="Close">
      <p className="muted">
        The matching pending deliveries fail, and the missing events are written off. No recovery sends them. Only the
        role admin can, one at a time.
      </p>
      <ScopeFields />
      <Input name="endpoint_id" label="Endpoint ID" placeholder="Every endpoint" />
      <div className="field-grid">
        <Group name="since" label="Published from" hint={ZONE}>
          <TimeInput name="since" label="Published from" value={since} onChange={setSince} />
        </Group>
        <Group name="until" label="Published before" hint="A day without a time means its start.">
          <TimeInput name="until" label="Published before" value={until} onChange={setUntil} />
        </Group>
      </div>
      <Group name="erase" label="Payloads">
        <Choice name="erase" label="Erase them too" hint="Of all matching events, pending or not." />
      </Group>
    </Form>
  );
}
