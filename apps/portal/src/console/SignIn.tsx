import { useQueryClient } from '@tanstack/react-query';
import { useEffect, type ReactNode } from 'react';
import { connect } from '../api/client.ts';
import { statusOf } from '../api/errors.ts';
import { ROOT } from '../api/root.ts';
import { Dialog } from '../components/Dialog.tsx';
import type { Entries } from '../components/entries.ts';
import { Input } from '../components/Fields.tsx';
import { Form } from '../components/Form.tsx';
import { LonePage } from '../components/LonePage.tsx';
import { PageHeader } from '../components/PageHeader.tsx';

/** Where single sign-on starts, if it is on. */
const SIGN_ON = document.querySelector<HTMLLinkElement>('link[rel="sign-on"]')?.href;
/** On this, a tab that has signed in tells the others. */
const CHANNEL = 'signed in';

const WRONG_KEY = 'This is neither the admin key nor a live operator key.';
const REFUSALS: Record<number, string> = {
  401: WRONG_KEY,
  403: SIGN_ON
    ? 'With single sign-on, the admin key is the only key that opens the console.'
    : "This key cannot open the console. It is a workspace's key, or its role is publish.",
};

/** The key is sent this once. From then on the browser has a cookie that no script can read. */
async function signIn(entries: Entries): Promise<void> {
  const key = entries.text('key');
  if (!/^[\x20-\x7e]+$/.test(key)) throw new Error(`${WRONG_KEY} Check what was pasted for stray characters.`);
  try {
    await connect(key).request('POST /console-session');
  } catch (cause) {
    const refusal = REFUSALS[statusOf(cause) ?? 0];
    throw refusal ? new Error(refusal, { cause }) : cause;
  }
}

export function SignIn(): ReactNode {
  return (
    <LonePage title="Sign in to Hookline">
      <Ways returnTo={location.pathname + location.search} />
    </LonePage>
  );
}

/** Covers the page, which keeps what was typed into it. */
export function SignInAgain(): ReactNode {
  const queries = useQueryClient();
  useEffect(() => {
    const channel = new BroadcastChannel(CHANNEL);
    channel.addEventListener('message', () => void queries.invalidateQueries());
    return () => channel.close();
  }, [queries]);
  return (
    <Dialog title="Your session has ended" className="covering">
      {() => (
        <>
          <p>
            A session lasts an hour, unless it is signed out or its key is revoked. Sign in to go on where you were.
          </p>
          <Ways returnTo={`${ROOT}/admin/signed-in`} target="_blank" />
        </>
      )}
    </Dialog>
  );
}

/** The end of a sign-in in a tab of its own. The tab that asked for it goes on where it was. */
export function SignedInAgain(): ReactNode {
  useEffect(() => {
    new BroadcastChannel(CHANNEL).postMessage(null);
  }, []);
  return <PageHeader title="You are signed in" summary="Close this tab, and go on where you were." />;
}

function Ways({ returnTo, target }: { returnTo: string; target?: '_blank' }): ReactNode {
  if (!SIGN_ON) return <KeyForm />;
  const href = `${SIGN_ON}?${new URLSearchParams({ return_to: returnTo })}`;
  return (
    <>
      <div>
        <a className="button primary" href={href} target={target} rel="noopener">
          Sign in with single sign-on
        </a>
      </div>
      <details>
        <summary>In an emergency, use the admin key</summary>
        <KeyForm />
      </details>
    </>
  );
}

function KeyForm(): ReactNode {
  return (
    <Form submit="Sign in" onSubmit={signIn}>
      <Input
        name="key"
        label={SIGN_ON ? 'Admin key' : 'Operator key or admin key'}
        type="password"
        autoComplete="current-password"
        required
        autoFocus={!SIGN_ON}
        hint={
          <>
            The admin key is the value of <code>HOOKLINE_ADMIN_KEY</code>, or else the key that{' '}
            <code>hookline start</code> printed.
          </>
        }
      />
    </Form>
  );
}
