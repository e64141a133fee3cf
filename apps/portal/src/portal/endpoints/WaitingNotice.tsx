import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { Notice } from '../../components/Notice.tsx';
import { countOf } from '../../text/numbers.ts';
import { logLink } from '../deliveries/log-link.ts';
import type { Waiting } from './waiting.ts';

export function WaitingNotice({ waiting, action }: { waiting: Waiting | undefined; action: ReactNode }): ReactNode {
  if (!waiting?.count) return null;
  const title = `${waiting.capped ? 'At least ' : ''}${countOf(waiting.count, 'event is', 'events are')} still to arrive`;
  return (
    <Notice tone="warning" title={title} actions={!waiting.isFrozen && action}>
      <p>
        Their <Link to={logLink('pending')}>deliveries</Link>{' '}
        {waiting.isFrozen
          ? 'are held by the sender for now, and go on when it resumes.'
          : 'will be tried again. A recovery sends them now.'}
      </p>
    </Notice>
  );
}
