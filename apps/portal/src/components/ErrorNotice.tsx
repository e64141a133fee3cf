import { HooklineError } from '@hookline/client';
import type { ReactNode } from 'react';
import { isRefusal, statusOf } from '../api/errors.ts';
import { faultText, fieldOf } from '../text/faults.ts';
import { Notice } from './Notice.tsx';

interface ErrorNoticeProps {
  error: Error | null;
  title?: string;
  retry?: () => unknown;
}

function reasonOf(error: Error): string {
  if (statusOf(error) === 401) return 'This was not done, because your link or session had ended.';
  // The client's own words are for an operator, and name Hookline.
  if (error instanceof HooklineError && error.code === 'BAD_ANSWER')
    return `Something on the way to the server, such as a firewall, refused this with the status ${error.status}.`;
  return fieldOf(error) ? faultText(error) : error.message;
}

export function ErrorNotice({ error, title, retry }: ErrorNoticeProps): ReactNode {
  if (!error) return null;
  const fault = error instanceof HooklineError && !isRefusal(error) ? error : undefined;
  const unanswered = fault?.code === 'NO_ANSWER' || fault?.code === 'BAD_ANSWER';
  const again = fault && retry && (
    <button type="button" onClick={retry}>
      Try again
    </button>
  );
  return (
    <Notice tone="bad" role="alert" title={title} actions={again}>
      <p>{unanswered ? 'The server could not be reached. Check your connection.' : reasonOf(error)}</p>
      {/* Without `retry` it was an action, of which only the answer may have been lost. */}
      {unanswered && !retry && <p>What you asked for may have been done all the same.</p>}
      {fault?.requestId && <p className="mono">{fault.requestId}</p>}
    </Notice>
  );
}
