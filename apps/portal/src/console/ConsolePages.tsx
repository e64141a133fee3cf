import type { ReactNode } from 'react';
import { Outlet, Route, Routes } from 'react-router';
import { useApi } from '../api/ApiProvider.tsx';
import { useAction } from '../api/queries.ts';
import { ROOT } from '../api/root.ts';
import { ActionButton } from '../components/ActionButton.tsx';
import { ErrorNotice } from '../components/ErrorNotice.tsx';
import { NotFound } from '../components/NotFound.tsx';
import { PageHeader } from '../components/PageHeader.tsx';
import { Shell, Tab } from '../components/Shell.tsx';
import icon from '../icon.svg';
import { BOARD, BoardRedirect } from './BoardLinks.tsx';
import { NewTypePage } from './catalogue/NewTypePage.tsx';
import { TypePage } from './catalogue/TypePage.tsx';
import { TypesPage } from './catalogue/TypesPage.tsx';
import { FormatPage } from './formats/FormatPage.tsx';
import { FormatsPage } from './formats/FormatsPage.tsx';
import { NewFormatPage } from './formats/NewFormatPage.tsx';
import { FreezeBanner } from './incidents/FreezeBanner.tsx';
import { IncidentsPage } from './incidents/IncidentsPage.tsx';
import { OverviewPage } from './overview/OverviewPage.tsx';
import { TroubledPage } from './overview/TroubledPage.tsx';
import { PortalRedirect } from './PortalLink.tsx';
import { PublishPage } from './PublishPage.tsx';
import { useRights } from './rights.ts';
import { SearchBox } from './SearchBox.tsx';
import { SearchPage } from './SearchPage.tsx';
import { SignedIn } from './SignedIn.tsx';
import { SignedInAgain } from './SignIn.tsx';
import { AuditLogPage } from './team/AuditLogPage.tsx';
import { OperatorKeysPage } from './team/OperatorKeysPage.tsx';
import { UsagePage } from './usage/UsagePage.tsx';
import { NewWorkspacePage } from './workspaces/NewWorkspacePage.tsx';
import { WorkspacePage } from './workspaces/WorkspacePage.tsx';
import { WorkspacesPage } from './workspaces/WorkspacesPage.tsx';

export function ConsolePages(): ReactNode {
  const api = useApi();
  const { role, isAdmin, canManage, canSupport, workspaces } = useRights();
  const refused = <PageHeader title="Your role cannot open this page" summary={`You have the role ${role}.`} />;
  const signOut = useAction(async () => {
    await api.request('DELETE /console-session');
    // A fresh page, so that nothing that was read stays in memory.
    location.assign(`${ROOT}/admin`);
  });
  return (
    <Shell
      brand={
        <>
          <img src={icon} alt="" width={22} height={22} />
          Hookline
        </>
      }
      nav={
        <>
          <Tab to="/overview" home>
            Overview
          </Tab>
          <Tab to="/troubled">Troubled</Tab>
          <Tab to="/incidents">Incidents</Tab>
          <Tab to="/workspaces">Workspaces</Tab>
          <Tab to="/event-types">Event types</Tab>
          <Tab to="/formats">Formats</Tab>
          <Tab to="/usage">Usage</Tab>
          {canManage && <Tab to="/publish">Publish</Tab>}
          {isAdmin && (
            <>
              <Tab to="/operator-keys">Operator keys</Tab>
              <Tab to="/audit">Audit log</Tab>
            </>
          )}
          {!workspaces && (
            <a href={BOARD} target="_blank" rel="noopener" className="outward">
              Bull Board
            </a>
          )}
          <a href={`${ROOT}/docs`} target="_blank" rel="noopener" className="outward">
            API reference
          </a>
        </>
      }
      aside={
        <>
          <SearchBox />
          <ActionButton action={signOut} className="quiet">
            Sign out
          </ActionButton>
        </>
      }
    >
      <SignedIn />
      <ErrorNotice error={signOut.error} title="You may still be signed in" />
      <FreezeBanner />
      <Routes>
        <Route path="/overview?" element={<OverviewPage />} />
        <Route path="/search" element={<SearchPage />} />
        <Route path="/troubled" element={<TroubledPage />} />
        <Route path="/incidents" element={<IncidentsPage />} />
        <Route path="/workspaces" element={<WorkspacesPage />} />
        <Route path="/workspaces/:id" element={<WorkspacePage />} />
        <Route path="/workspaces/:id/portal/*" element={canSupport ? <PortalRedirect /> : refused} />
        <Route path="/event-types" element={<TypesPage />} />
        <Route path="/event-type" element={<TypePage />} />
        <Route path="/formats" element={<FormatsPage />} />
        <Route path="/formats/:name" element={<FormatPage />} />
        <Route path="/usage" element={<UsagePage />} />
        <Route path="/board/*" element={workspaces ? refused : <BoardRedirect />} />
        <Route path="/signed-in" element={<SignedInAgain />} />
        <Route element={canManage ? <Outlet /> : refused}>
          <Route path="/publish" element={<PublishPage />} />
          <Route path="/new-workspace" element={<NewWorkspacePage />} />
        </Route>
        <Route element={isAdmin ? <Outlet /> : refused}>
          <Route path="/new-event-type" element={<NewTypePage />} />
          <Route path="/new-format" element={<NewFormatPage />} />
          <Route path="/operator-keys" element={<OperatorKeysPage />} />
          <Route path="/audit" element={<AuditLogPage />} />
        </Route>
        <Route path="*" element={<NotFound />} />
      </Routes>
    </Shell>
  );
}
