import type { RouteName, Routes } from '@hookline/contract';

type Unaudited = { method: 'get' } | { changesNothing: true } | { access: 'publish' };
type Action =
  { [Name in RouteName]: Routes[Name] extends Unaudited ? never : Name }[RouteName] | 'disableEndpoint' | 'readPayload';

/** The table of routes would bring every schema into the page. The type keeps this list complete instead. */
const SUBJECTS: Record<Action, string> = {
  createFreeze: 'Incidents',
  liftFreeze: 'Incidents',
  createCancellation: 'Incidents',
  createErasure: 'Incidents',
  eraseEvent: 'Incidents',
  createEndpoint: 'Endpoints',
  updateEndpoint: 'Endpoints',
  disableEndpoint: 'Endpoints',
  deleteEndpoint: 'Endpoints',
  rotateSecret: 'Endpoints',
  sendTest: 'Deliveries',
  redeliver: 'Deliveries',
  sendEvent: 'Deliveries',
  recover: 'Deliveries',
  stopRecovery: 'Deliveries',
  createWorkspace: 'Workspaces',
  updateWorkspace: 'Workspaces',
  deleteWorkspace: 'Workspaces',
  readPayload: 'Access',
  createOperatorKey: 'Access',
  revokeOperatorKey: 'Access',
  createApiKey: 'Access',
  updateApiKey: 'Access',
  revokeApiKey: 'Access',
  createPortalLink: 'Access',
  openConsoleSession: 'Access',
  closeConsoleSession: 'Access',
  putEventType: 'Catalogue and formats',
  deleteEventType: 'Catalogue and formats',
  putFormat: 'Catalogue and formats',
  deleteFormat: 'Catalogue and formats',
};

/** Every action that the audit log can hold, by subject. */
export const AUDITED_ACTIONS = [...new Set(Object.values(SUBJECTS))].map((subject) => ({
  subject,
  actions: (Object.keys(SUBJECTS) as Action[]).filter((action) => SUBJECTS[action] === subject),
}));
