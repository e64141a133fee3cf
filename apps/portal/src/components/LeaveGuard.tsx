import { useEffect, type ReactNode } from 'react';
import { NavigationType, useBeforeUnload, useBlocker } from 'react-router';
import { Dialog } from './Dialog.tsx';
import { isHeld, useIsHeld } from './holds.ts';

/**
 * Asks before a link or the Back button drops what a page holds, and has the browser ask before a reload does.
 * A form that is done replaces its page, and passes.
 */
export function LeaveGuard(): ReactNode {
  const holdsAnswer = useIsHeld('answer');
  const holdsSomething = useIsHeld('input', 'answer');
  useBeforeUnload((event) => {
    if (isHeld('input', 'answer')) event.preventDefault();
  });
  const blocker = useBlocker(
    ({ historyAction, currentLocation, nextLocation }) =>
      isHeld('input', 'answer') &&
      historyAction !== NavigationType.Replace &&
      currentLocation.pathname !== nextLocation.pathname,
  );
  // An answer that comes while the question is open can leave nothing to ask about.
  useEffect(() => {
    if (blocker.state === 'blocked' && !holdsSomething) blocker.reset();
  }, [blocker, holdsSomething]);
  if (blocker.state !== 'blocked') return null;
  return (
    <Dialog title="Leave this page?" onClose={() => blocker.reset()}>
      {(close) => (
        <>
          <p>
            {holdsAnswer
              ? 'What it shows, or is waiting for, will not be shown again. If that is a secret, copy it first.'
              : 'What you have typed has not been saved.'}
          </p>
          <div className="row">
            <button type="button" className="primary" onClick={close}>
              Stay
            </button>
            <button type="button" onClick={() => blocker.proceed()}>
              Leave
            </button>
          </div>
        </>
      )}
    </Dialog>
  );
}
