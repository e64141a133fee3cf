import type { Backlog } from '@hookline/contract';
import type { ReactNode } from 'react';
import { Card } from '../../components/Card.tsx';
import { roughDuration } from '../../text/durations.ts';
import { formatCapped } from '../../text/numbers.ts';

export function BacklogFigures({ backlog }: { backlog: Backlog }): ReactNode {
  const age = backlog.oldest_due_seconds;
  const count = (value: number): string => formatCapped(value, backlog.capped);
  const figures = [
    ['Due now', count(backlog.due), 'In flight or next in line'],
    ['Oldest due', age === null ? '–' : roughDuration(age), 'How far behind workers are'],
    ['Retrying', count(backlog.retrying), 'Awaiting the next attempt'],
    ['Held', count(backlog.held), 'By a limit, an order or a freeze'],
    ['Paused', count(backlog.paused), 'To paused endpoints'],
  ];
  return (
    <Card title="Backlog" actions={<span className="muted small">Pending deliveries</span>}>
      <dl className="figures tiles">
        {figures.map(([name, value, meaning]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>
              {value}
              <span className="hint">{meaning}</span>
            </dd>
          </div>
        ))}
      </dl>
      {backlog.capped && (
        <p className="hint">Only the front of the largest backlogs was counted, so more is pending.</p>
      )}
    </Card>
  );
}
