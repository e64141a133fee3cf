import type { ReactNode } from 'react';
import { Badge } from '../components/Badge.tsx';
import { limitsText } from '../text/rights.ts';
import { useCaller } from './rights.ts';

/** Who is signed in, and with what rights. */
export function SignedIn(): ReactNode {
  const caller = useCaller();
  const { actor, role } = caller;
  const name = actor?.kind === 'admin' && actor.id === 'admin' ? 'the admin key' : actor?.name;
  return (
    <p className="signed-in muted small">
      Signed in as <strong>{name}</strong> <Badge tone="neutral">{role}</Badge> {limitsText(caller)}
    </p>
  );
}
