import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { Notice } from '../../components/Notice.tsx';
import { countOf } from '../../text/numbers.ts';
import { logLink } from '../deliveries/log-link.ts';
import type { Waiting } from './waiting.ts';

const ONE = {
  whose: 'Its',
  noun: 'delivery',
  held: 'is held by the sender for now, and goes on when it resumes.',
  retried: 'will be tried again. A recovery sends it now.',
};
const SEVERAL: typeof ONE = {
  whose: 'Their',
  noun: 'deliveries',
  held: 'are held by the sender for now, and go on when it resumes.',
  retried: 'will be tried again. A recovery sends them now.',
};

export function WaitingNotice({ waiting, action }: { waiting: Waiting | undefined; action: ReactNode }): ReactNode {
  if (!waiting?.count) return null;
  const title = `${waiting.capped ? 'At least ' : ''}${countOf(waiting.count, 'event is', 'events are')} still to arrive`;
  const { whose, noun, held, retried } = waiting.count === 1 ? ONE : SEVERAL;
  return (
    <Notice tone="warning" title={title} actions={!waiting.isFrozen && action}>
      <p>
        {whose} <Link to={logLink('pending')}>{noun}</Link> {waiting.isFrozen ? held : retried}
      </p>
    </Notice>
  );
}
