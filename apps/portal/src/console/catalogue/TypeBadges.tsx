import type { EventType } from '@hookline/client';
import type { ReactNode } from 'react';
import { Badge } from '../../components/Badge.tsx';
import { audienceOf } from './definition.ts';

export function TypeBadges({ type }: { type: EventType }): ReactNode {
  const audience = audienceOf(type);
  return (
    <>
      {type.deprecated && <Badge tone="warning">Deprecated</Badge>}{' '}
      {audience !== 'all' && <Badge tone="neutral">{audience === 'none' ? 'Hidden' : 'Some workspaces'}</Badge>}
    </>
  );
}
