import type { Missing } from '@hookline/contract';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { Notice } from '../../components/Notice.tsx';
import { Time } from '../../components/Time.tsx';
import { countOf } from '../../text/numbers.ts';
import { logLink } from '../deliveries/log-link.ts';

export function MissingNotice({ missing, action }: { missing: Missing | undefined; action: ReactNode }): ReactNode {
  if (!missing?.oldest_at) return null;
  const count = countOf(missing.count, 'event has', 'events have');
  const title =
    missing.count === 0
      ? 'Some events may not have arrived'
      : `${missing.capped ? 'At least ' : ''}${count} not arrived`;
  return (
    <Notice tone="bad" title={title} actions={action}>
      <p>
        The oldest is from <Time at={missing.oldest_at} />. A recovery sends all the{' '}
        <Link to={logLink('missing')}>missing events</Link>: those whose deliveries failed, and any from while the
        endpoint was paused or disabled.
      </p>
    </Notice>
  );
}
