import type { Delivery } from '@hookline/client';
import type { ReactNode } from 'react';
import { formatCapped } from '../text/numbers.ts';
import { Badge } from './Badge.tsx';

export function EventBadges({ cancelled, erased }: { cancelled?: boolean; erased?: boolean }): ReactNode {
  return (
    <>
      {cancelled && <Badge tone="warning">Cancelled</Badge>} {erased && <Badge tone="neutral">Erased</Badge>}
    </>
  );
}

export function DeliveryBadge({ status, attempt_count, arrived, waiting_for, last_error }: Delivery): ReactNode {
  if (status === 'delivered') return <Badge tone="good">Delivered</Badge>;
  if (last_error?.code === 'cancelled' && !arrived) return <Badge tone="neutral">Cancelled</Badge>;
  if (status === 'failed')
    return arrived ? <Badge tone="neutral">Failed, but arrived</Badge> : <Badge tone="bad">Failed</Badge>;
  if (waiting_for) return <Badge tone="neutral">Waiting</Badge>;
  return attempt_count > 0 ? <Badge tone="warning">Retrying</Badge> : <Badge tone="neutral">Pending</Badge>;
}

interface Health {
  disabled_reason: string | null;
  failing_since: string | null;
}

function HealthBadge({ endpoint, hasAll }: { endpoint: Health; hasAll: boolean }): ReactNode {
  if (endpoint.disabled_reason === 'manual') return <Badge tone="neutral">Paused</Badge>;
  if (endpoint.disabled_reason) return <Badge tone="bad">Disabled</Badge>;
  if (endpoint.failing_since) return <Badge tone="warning">Failing</Badge>;
  return <Badge tone={hasAll ? 'good' : 'neutral'}>Enabled</Badge>;
}

interface Tally {
  count: number;
  capped: boolean;
}

const isNone = (tally?: Tally): boolean => tally?.count === 0 && !tally.capped;

function tallyText(tally?: Tally): string | undefined {
  return tally?.count ? formatCapped(tally.count, tally.capped) : undefined;
}

interface EndpointBadgeProps {
  endpoint: Health;
  missing?: Tally;
  waiting?: Tally;
}

/** It is green only while it is known that nothing is missing or held up. */
export function EndpointBadge({ endpoint, missing, waiting }: EndpointBadgeProps): ReactNode {
  const [missingText, waitingText] = [tallyText(missing), tallyText(waiting)];
  return (
    <>
      <HealthBadge endpoint={endpoint} hasAll={isNone(missing) && isNone(waiting)} />{' '}
      {missingText && <Badge tone="bad">{missingText} missing</Badge>}{' '}
      {waitingText && <Badge tone="warning">{waitingText} waiting</Badge>}
    </>
  );
}
