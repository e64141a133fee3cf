import type { DeliveryDetail } from '@hookline/contract';
import type { ReactNode } from 'react';
import { Badge } from '../../components/Badge.tsx';
import { Card } from '../../components/Card.tsx';
import { Code } from '../../components/Code.tsx';
import { Empty } from '../../components/Empty.tsx';
import { Time } from '../../components/Time.tsx';
import { formatCount } from '../../text/numbers.ts';
import { outcomeName } from '../../text/outcomes.ts';
import { headerLines } from '../endpoints/endpoint-settings.ts';

function Headers({ label, headers }: { label: string; headers: Record<string, string> | null }): ReactNode {
  const lines = headerLines(headers ?? {});
  return lines && <Code label={label} text={lines} />;
}

/** Newest first, with the newest open. */
export function Attempts({ attempts }: { attempts: DeliveryDetail['attempts'] }): ReactNode {
  return (
    <Card title="Attempts" flush>
      {attempts.length === 0 && <Empty title="No attempts">Nothing has been sent so far.</Empty>}
      {attempts.toReversed().map((attempt, index) => (
        <details key={attempt.number} className="list-item" open={index === 0}>
          <summary>
            <strong>Attempt {attempt.number}</strong>
            <Badge tone={attempt.status === 'delivered' ? 'good' : 'bad'}>
              {attempt.response_status === null && !attempt.error
                ? 'Confirmed'
                : outcomeName(attempt.response_status, attempt.error)}
            </Badge>
            <span className="muted list-item-end">
              <Time at={attempt.started_at} /> · {formatCount(attempt.duration_ms)} ms
            </span>
          </summary>
          <div className="stack">
            <p className="muted">
              Sent to {attempt.url ?? attempt.host}. {attempt.error?.message}
              {attempt.response_status !== null && attempt.response_body === '' && ' The response had no body.'}
            </p>
            <Headers label="Request headers" headers={attempt.request_headers} />
            <Headers label="Response headers" headers={attempt.response_headers} />
            {attempt.response_body && <Code label="Response body" text={attempt.response_body} />}
            {attempt.response_truncated && (
              <p className="hint">The response was longer. Only its first 2 KiB are kept.</p>
            )}
            {attempt.response_truncated === null && attempt.response_body && (
              <p className="hint">At most the first 2 KiB of a response are kept.</p>
            )}
          </div>
        </details>
      ))}
    </Card>
  );
}
