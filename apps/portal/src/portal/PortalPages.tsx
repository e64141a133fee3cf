import type { ReactNode } from 'react';
import { Route, Routes } from 'react-router';
import { Badge } from '../components/Badge.tsx';
import type { Caller } from '../components/CallerGate.tsx';
import { NotFound } from '../components/NotFound.tsx';
import { Shell, Tab } from '../components/Shell.tsx';
import { AuditPage } from './AuditPage.tsx';
import { Brand } from './Brand.tsx';
import { DeliveryPage } from './deliveries/DeliveryPage.tsx';
import { EditEndpointPage } from './endpoints/EditEndpointPage.tsx';
import { EndpointPage } from './endpoints/EndpointPage.tsx';
import { EndpointsPage } from './endpoints/EndpointsPage.tsx';
import { NewEndpointPage } from './endpoints/NewEndpointPage.tsx';
import { CataloguePage } from './events/CataloguePage.tsx';
import { EventPage } from './events/EventPage.tsx';
import { FeedPage } from './events/FeedPage.tsx';
import { SessionContext } from './session.ts';

interface PortalPagesProps {
  workspace: NonNullable<Caller['workspace']>;
  canWrite: boolean;
  hasAuditLog: boolean;
  /** Shown above every page. */
  children: ReactNode;
}

export function PortalPages({ workspace, canWrite, hasAuditLog, children }: PortalPagesProps): ReactNode {
  const support = workspace.policy.portal.support_url;
  return (
    <SessionContext value={{ policy: workspace.policy, payloadVersion: workspace.payload_version, canWrite }}>
      <Shell
        brand={<Brand {...workspace.policy.portal} />}
        nav={
          <>
            <Tab to="/endpoints" home>
              Endpoints
            </Tab>
            <Tab to="/events">Events</Tab>
            <Tab to="/event-types">Event types</Tab>
            {hasAuditLog && <Tab to="/audit-log">Audit log</Tab>}
          </>
        }
        aside={
          <>
            {!canWrite && <Badge tone="neutral">Read-only</Badge>}
            <span className="muted clipped">{workspace.name}</span>
            <a className="support" href={workspace.guide_url} target="_blank" rel="noopener noreferrer">
              Guide
            </a>
            {support && (
              <a className="support" href={support} target="_blank" rel="noopener noreferrer">
                Support
              </a>
            )}
          </>
        }
      >
        {children}
        <Routes>
          <Route path="/endpoints?" element={<EndpointsPage />} />
          <Route path="/endpoints/new" element={canWrite ? <NewEndpointPage /> : <NotFound />} />
          <Route path="/endpoints/:id" element={<EndpointPage />} />
          <Route path="/endpoints/:id/edit" element={canWrite ? <EditEndpointPage /> : <NotFound />} />
          <Route path="/endpoints/:id/deliveries/:deliveryId" element={<DeliveryPage />} />
          <Route path="/events" element={<FeedPage />} />
          <Route path="/events/:id" element={<EventPage />} />
          <Route path="/event-types" element={<CataloguePage />} />
          <Route path="/audit-log" element={<AuditPage />} />
          <Route path="*" element={<NotFound />} />
        </Routes>
      </Shell>
    </SessionContext>
  );
}
