import type { TroubledEndpoint } from '@hookline/client';
import type { ReactNode } from 'react';
import { Badge, type Tone } from '../../components/Badge.tsx';
import { Empty } from '../../components/Empty.tsx';
import { Table } from '../../components/Table.tsx';
import { Time } from '../../components/Time.tsx';
import { formatCapped } from '../../text/numbers.ts';
import { PortalLink } from '../PortalLink.tsx';
import { WorkspaceName } from '../WorkspaceName.tsx';

const REASONS: Record<TroubledEndpoint['reason'], { tone: Tone; name: string; meaning: string }> = {
  failing: { tone: 'bad', name: 'Failing', meaning: 'Its attempts fail.' },
  concurrency: {
    tone: 'warning',
    name: 'Behind',
    meaning: 'More is due than its limit of requests at once, or the workers, let through.',
  },
  rate_limit: { tone: 'warning', name: 'Rate limit', meaning: 'More is due than its rate limit lets through.' },
  order: { tone: 'warning', name: 'In order', meaning: 'Its deliveries wait for earlier ones with their key.' },
  paused: { tone: 'neutral', name: 'Paused', meaning: 'Its deliveries wait until it is enabled.' },
  frozen: { tone: 'neutral', name: 'Frozen', meaning: 'Its deliveries wait until the freeze is lifted.' },
};

function ReasonBadge({ reason, disabled_reason }: TroubledEndpoint): ReactNode {
  if (disabled_reason && disabled_reason !== 'manual') return <Badge tone="bad">Disabled</Badge>;
  return <Badge tone={REASONS[reason].tone}>{REASONS[reason].name}</Badge>;
}

function Subject(endpoint: TroubledEndpoint): ReactNode {
  const { workspace_id, endpoint_id, url, description, reason, failing_since, last_error } = endpoint;
  return (
    <>
      <PortalLink className="row-link" workspaceId={workspace_id} to={`/endpoints/${endpoint_id}`}>
        {url}
      </PortalLink>
      <div className="muted small">
        <WorkspaceName id={workspace_id} />
        {description && ` · ${description}`}
      </div>
      <div className="muted small">
        <span className="compact-only">
          <ReasonBadge {...endpoint} />{' '}
        </span>
        {reason !== 'failing' && `${REASONS[reason].meaning} `}
        {failing_since && (
          <>
            Failing since <Time at={failing_since} />. {last_error?.message}
          </>
        )}
      </div>
    </>
  );
}

export function TroubledTable({ endpoints }: { endpoints: TroubledEndpoint[] }): ReactNode {
  return (
    <Table
      label="Troubled endpoints"
      rows={endpoints}
      keyOf={(endpoint) => endpoint.endpoint_id}
      empty={<Empty title="No endpoint is in trouble">None is failing now, and none has a backlog.</Empty>}
      columns={[
        { title: 'Endpoint', className: 'main', cell: (endpoint) => <Subject {...endpoint} /> },
        { title: 'Reason', className: 'extra', cell: (endpoint) => <ReasonBadge {...endpoint} /> },
        { title: 'Pending', className: 'number', cell: ({ pending, capped }) => formatCapped(pending, capped) },
        {
          title: 'Oldest pending',
          className: 'extra muted',
          cell: ({ oldest_pending_at: at }) => (at ? <Time at={at} /> : '–'),
        },
      ]}
    />
  );
}
