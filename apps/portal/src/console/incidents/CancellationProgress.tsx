import type { ReactNode } from 'react';
import { EVERY, useAnswer } from '../../api/queries.ts';
import { Loaded } from '../../components/Loaded.tsx';
import { Notice } from '../../components/Notice.tsx';
import { countOf } from '../../text/numbers.ts';
import { describeScope } from './scope.ts';

export function CancellationProgress({ id }: { id: string }): ReactNode {
  const query = useAnswer(
    'GET /cancellations/{id}',
    { params: { id } },
    (latest) => latest?.status !== 'done' && EVERY.moment,
  );
  return (
    <Loaded query={query}>
      {({ status, cancelled, missing, erase, erased, ...scope }) => (
        <Notice
          tone={status === 'done' ? 'neutral' : 'warning'}
          role="status"
          title={status === 'done' ? 'The cancellation is done' : 'The cancellation is running'}
        >
          <p>
            It has ended {countOf(cancelled, 'delivery', 'deliveries')} of {describeScope(scope)}
            {missing > 0 && `, and written off ${countOf(missing, 'missing event')}`}
            {erase && `, and erased ${countOf(erased, 'payload')}`}.
          </p>
        </Notice>
      )}
    </Loaded>
  );
}
