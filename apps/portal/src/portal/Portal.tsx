import { useState, type ReactNode } from 'react';
import { ApiProvider } from '../api/ApiProvider.tsx';
import { CallerGate, type Caller } from '../components/CallerGate.tsx';
import { useIsHeld } from '../components/holds.ts';
import { LonePage } from '../components/LonePage.tsx';
import { Notice } from '../components/Notice.tsx';
import { PageRouter } from '../components/PageRouter.tsx';
import { PortalPages } from './PortalPages.tsx';
import { useToken } from './token.ts';

const ADVICE = <p className="muted">Go back to where you opened the webhook settings, and open them again.</p>;

const NO_LINK = <LonePage title="This page needs a portal link">{ADVICE}</LonePage>;

const EXPIRED = (
  <LonePage title="This link has expired">
    <p>A link to this page works for a limited time, and can be revoked. Your webhooks are not affected.</p>
    {ADVICE}
  </LonePage>
);

/** What a workspace sees of its own endpoints and events. */
export function Portal(): ReactNode {
  // A new link starts the portal afresh, so it waits for a secret that is on its way or in view.
  const latest = useToken();
  const holdsAnswer = useIsHeld('answer');
  const [token, setToken] = useState(latest);
  if (token !== latest && !holdsAnswer) setToken(latest);
  if (!token) return NO_LINK;
  return (
    <ApiProvider key={token} token={token}>
      <PageRouter path="/portal" pages={Gate} />
    </ApiProvider>
  );
}

function Gate(): ReactNode {
  return (
    <CallerGate refused={EXPIRED}>{(caller, hasEnded) => <Admitted caller={caller} hasEnded={hasEnded} />}</CallerGate>
  );
}

/** A link's end leaves a new secret, or a form that has been typed into, in view. */
function Admitted({
  caller: { workspace, scopes, audit_log },
  hasEnded,
}: {
  caller: Caller;
  hasEnded: boolean;
}): ReactNode {
  const holdsSomething = useIsHeld('input', 'answer');
  if (!workspace) return NO_LINK;
  if (hasEnded && !holdsSomething) return EXPIRED;
  return (
    <PortalPages workspace={workspace} canWrite={scopes.includes('write')} hasAuditLog={audit_log === true}>
      {hasEnded && (
        <Notice tone="warning" role="alert" title="This link has expired">
          <p>
            Nothing more can be saved here. Copy what you need from this page, then open the webhook settings again.
          </p>
        </Notice>
      )}
    </PortalPages>
  );
}
