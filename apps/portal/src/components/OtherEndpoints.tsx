import { LIMITS, type EventOutcome } from '@hookline/contract';
import type { ReactNode } from 'react';
import { useOutcomes } from '../api/outcomes.ts';
import { Badge, type Tone } from './Badge.tsx';
import { Loaded } from './Loaded.tsx';
import { Table } from './Table.tsx';

const OUTCOMES: Record<EventOutcome['outcome'], { tone: Tone; name: string; reason?: string }> = {
  delivered: { tone: 'good', name: 'Delivered' },
  pending: { tone: 'neutral', name: 'Pending' },
  failed: { tone: 'bad', name: 'Failed' },
  disabled: { tone: 'bad', name: 'Missed', reason: 'It was paused or disabled. A recovery sends the event.' },
  not_subscribed: { tone: 'neutral', name: 'Not sent', reason: 'It does not listen for this type.' },
  filtered: { tone: 'neutral', name: 'Not sent', reason: 'Its filter does not match.' },
  created_later: { tone: 'neutral', name: 'Not sent', reason: 'It was added after the event.' },
  cancelled: { tone: 'neutral', name: 'Cancelled', reason: 'The event was cancelled before it arrived.' },
  erased: { tone: 'neutral', name: 'Erased', reason: "The event's data was erased." },
  unknown: {
    tone: 'neutral',
    name: 'Unknown',
    reason: 'Its log is no longer kept, or its settings have changed since.',
  },
};

interface OtherEndpointsProps {
  eventId: string;
  workspaceId?: string;
  /** The endpoints whose deliveries are in view. */
  shown: string[];
  /** What can be done about an endpoint's row. */
  tools?: (endpointId: string) => ReactNode;
}

/** What became of an event at the workspace's other endpoints. */
export function OtherEndpoints({ eventId, workspaceId, shown, tools }: OtherEndpointsProps): ReactNode {
  return (
    <Loaded query={useOutcomes(eventId, workspaceId)}>
      {(page) => (
        <>
          <Table
            label="Other endpoints"
            rows={page.data.filter(({ endpoint_id }) => !shown.includes(endpoint_id))}
            keyOf={(row) => row.endpoint_id}
            empty={
              shown.length === 0 && <p className="empty muted">There is no endpoint, and no delivery on record.</p>
            }
            columns={[
              {
                title: 'Outcome',
                cell: ({ outcome }) => <Badge tone={OUTCOMES[outcome].tone}>{OUTCOMES[outcome].name}</Badge>,
              },
              {
                title: shown.length > 0 ? 'Other endpoints' : 'Endpoint',
                className: 'main',
                cell: ({ endpoint_id, url, outcome }) => (
                  <>
                    {url}
                    {tools?.(endpoint_id)}
                    <div className="muted small">{OUTCOMES[outcome].reason}</div>
                  </>
                ),
              },
            ]}
          />
          {page.has_more && <p className="padded muted">Only {LIMITS.pageItems} of the endpoints are listed.</p>}
        </>
      )}
    </Loaded>
  );
}
