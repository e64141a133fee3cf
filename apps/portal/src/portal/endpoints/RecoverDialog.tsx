import type { Arguments, Endpoint } from '@hookline/client';
import type { RecoveryPreview } from '@hookline/contract';
import type { UseQueryResult } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { useApi } from '../../api/ApiProvider.tsx';
import { EVERY, useAnswer } from '../../api/queries.ts';
import { Dialog } from '../../components/Dialog.tsx';
import type { Entries } from '../../components/entries.ts';
import { Choice, Group, Input } from '../../components/Fields.tsx';
import { Form } from '../../components/Form.tsx';
import { Loaded, Skeleton } from '../../components/Loaded.tsx';
import { TimeInput } from '../../components/TimeInput.tsx';
import { FieldError } from '../../text/faults.ts';
import { countOf, formatCount } from '../../text/numbers.ts';
import { useRecoveryStart } from './recovery-start.ts';

type Request = Arguments<'POST /webhook-endpoints/{id}/recover'>['body'];

const MOST_A_SECOND = 100_000;

export function RecoverDialog({ endpoint, onClose }: { endpoint: Endpoint; onClose: () => void }): ReactNode {
  const start = useRecoveryStart(endpoint);
  return (
    <Dialog title="Recover missed events" onClose={onClose}>
      {(close) =>
        start === undefined ? <Skeleton /> : <RecoverForm endpoint={endpoint} start={start} close={close} />
      }
    </Dialog>
  );
}

function RecoverForm({ endpoint, start, close }: { endpoint: Endpoint; start: string; close: () => void }): ReactNode {
  const api = useApi();
  const [since, setSince] = useState(start);
  const [rate, setRate] = useState<number>();
  const [until, setUntil] = useState('');
  const [includesEarlier, setIncludesEarlier] = useState(false);
  const [leftOut, setLeftOut] = useState<string[]>([]);
  const disabled = endpoint.status === 'disabled';
  // The audit log names every field that is sent.
  const request = {
    since,
    until: until || undefined,
    include_earlier: includesEarlier || undefined,
    enable: disabled || undefined,
  };
  // A count depends only on whether overdue retries are taken too, so typing a pace need not start a new one.
  const counted = { ...request, rate_per_second: rate && !disabled ? 1 : undefined };
  const isBackwards = until !== '' && until < since;

  const recover = async (entries: Entries): Promise<void> => {
    if (!since) throw new FieldError('since', 'Pick a day.');
    if (isBackwards) throw new FieldError('until', 'Pick a time after the start, or leave it empty.');
    // The API takes the types to send, and only a count of this very time names them.
    if (leftOut.length > 0 && !entries.has('counted'))
      throw new Error('Nothing was sent, since the types of this time have not been counted yet. Try again.');
    const ticked = entries.all('type');
    const events = entries.all('offered').length > ticked.length ? ticked : undefined;
    if (events?.length === 0) throw new FieldError('events', 'Pick at least one type.');
    await api.request('POST /webhook-endpoints/{id}/recover', {
      params: { id: endpoint.id },
      body: { ...request, events, rate_per_second: rate },
    });
  };

  return (
    <Form
      submit={disabled ? 'Enable and recover' : 'Recover'}
      onSubmit={(entries) => recover(entries).then(close)}
      onCancel={close}
    >
      <p>
        Sends every event of this time that has not arrived: failed, waiting for a retry, or missed while disabled. What
        has arrived is not repeated. Make sure that your server works first.
      </p>
      <div className="field-grid">
        <Group name="since" label="From" hint="It starts at the oldest event that has not arrived.">
          <TimeInput name="since" label="From" value={since} onChange={setSince} />
        </Group>
        <Group name="until" label="Before" hint="Empty means up to now.">
          <TimeInput name="until" label="Before" value={until} onChange={setUntil} />
        </Group>
      </div>
      <Choice
        name="include_earlier"
        label="Also send events from before this endpoint was added"
        checked={includesEarlier}
        onChange={(event) => setIncludesEarlier(event.target.checked)}
      />
      {since && !isBackwards && (
        <Preview endpointId={endpoint.id} request={counted} leftOut={leftOut} onChange={setLeftOut} />
      )}
      <Input
        name="rate_per_second"
        label="Events a second"
        type="number"
        min={1}
        max={MOST_A_SECOND}
        onChange={({ target }) => setRate((target.validity.valid && target.valueAsNumber) || undefined)}
        placeholder="As fast as the endpoint's limits allow"
        hint="Overdue retries keep to this pace too. New events go first, whatever the pace."
      />
    </Form>
  );
}

interface PreviewProps {
  endpointId: string;
  request: Request;
  /** The types that the reader has unticked. */
  leftOut: string[];
  onChange: (leftOut: string[]) => void;
}

function usePreview(id: string, body: Request): UseQueryResult<RecoveryPreview> {
  return useAnswer('POST /webhook-endpoints/{id}/recover/preview', { params: { id }, body }, EVERY.seldom);
}

function totalText({ data, isPlaceholderData }: UseQueryResult<RecoveryPreview>): string {
  if (!data || isPlaceholderData) return 'Counting…';
  const { count, retried, capped } = data;
  const retries =
    retried > 0 ? `, with ${countOf(retried, 'retry that is', 'retries that are')} waiting or overdue` : '';
  return `${capped ? 'At least ' : ''}${countOf(count + retried, 'event')} will be sent${retries}`;
}

/** The API counts what is ticked, since overdue retries go whatever their type. */
function TickedTotal({ endpointId, request }: Pick<PreviewProps, 'endpointId' | 'request'>): ReactNode {
  return totalText(usePreview(endpointId, request));
}

function Preview({ endpointId: id, request, leftOut, onChange }: PreviewProps): ReactNode {
  const query = usePreview(id, request);
  const offered = query.data?.types.map(({ type }) => type) ?? [];
  const ticked = offered.filter((type) => !leftOut.includes(type));
  const leavesOut = ticked.length < offered.length;
  const ofTicked =
    ticked.length > 0 ? <TickedTotal endpointId={id} request={{ ...request, events: ticked }} /> : 'No type is ticked';
  const toggle = (type: string): void =>
    onChange(leftOut.includes(type) ? leftOut.filter((each) => each !== type) : [...leftOut, type]);
  return (
    <Loaded query={query}>
      {(preview) => (
        <Group
          name="events"
          label={leavesOut ? ofTicked : totalText(query)}
          hint={
            preview.skipped > 0 &&
            `${countOf(preview.skipped, 'older event')} will be skipped: the log no longer says whether they arrived.`
          }
        >
          {!query.isPlaceholderData && <input type="hidden" name="counted" value="yes" />}
          <div className="choice-list" hidden={preview.types.length === 0}>
            {preview.types.map(({ type, count }) => (
              <div key={type}>
                <input type="hidden" name="offered" value={type} />
                <Choice
                  name="type"
                  value={type}
                  label={`${type} (${formatCount(count)})`}
                  checked={!leftOut.includes(type)}
                  onChange={() => toggle(type)}
                />
              </div>
            ))}
          </div>
        </Group>
      )}
    </Loaded>
  );
}
