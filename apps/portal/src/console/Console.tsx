import type { ReactNode } from 'react';
import { ApiProvider } from '../api/ApiProvider.tsx';
import { CallerGate } from '../components/CallerGate.tsx';
import { PageRouter } from '../components/PageRouter.tsx';
import { ConsolePages } from './ConsolePages.tsx';
import './console.css';
import { CallerContext } from './rights.ts';
import { SignIn, SignInAgain } from './SignIn.tsx';

function Gate(): ReactNode {
  return (
    <CallerGate refused={<SignIn />}>
      {(caller, hasEnded) => (
        <CallerContext value={caller}>
          <ConsolePages />
          {hasEnded && <SignInAgain />}
        </CallerContext>
      )}
    </CallerGate>
  );
}

/** What the operator sees of all workspaces. */
export function Console(): ReactNode {
  return (
    <ApiProvider>
      <PageRouter path="/admin" pages={Gate} />
    </ApiProvider>
  );
}
