import { z } from 'zod';
import { LIMITS } from './limits.ts';
import * as deliveries from './schemas/deliveries.ts';
import { destinationTypeSchema } from './schemas/destinations.ts';
import * as endpoints from './schemas/endpoints.ts';
import * as eventTypes from './schemas/event-types.ts';
import * as events from './schemas/events.ts';
import { exportedDeliverySchema, exportedEventSchema, exportQuerySchema } from './schemas/exports.ts';
import { pageOf, pageQuery, text, timestamp } from './schemas/fields.ts';
import * as formats from './schemas/formats.ts';
import * as incidents from './schemas/incidents.ts';
import * as operators from './schemas/operators.ts';
import * as recoveries from './schemas/recoveries.ts';
import * as stats from './schemas/stats.ts';
import * as workspaces from './schemas/workspaces.ts';

export const API_BASE = '/api/v1';

export interface Route {
  method: 'get' | 'post' | 'put' | 'patch' | 'delete';
  /** Under `API_BASE`, with `{parameters}`. */
  path: string;
  summary: string;
  /** A scope, in the caller's workspace; or an operator's key, any key, or no key. */
  access: workspaces.Scope | 'admin' | 'any' | 'public';
  /** The least role of an operator key. Without it, reading needs `read`, publishing `publish`, and a change `admin`. */
  role?: operators.Role;
  /** An operator need not name a workspace. */
  spansWorkspaces?: true;
  /**
   * Opens a route that is about no single workspace to an operator who is limited to some. Its handler must then leave
   * the others out.
   */
  keepsToWorkspaces?: true;
  setsCookie?: true;
  /** A POST that only answers a question, and so leaves no audit entry. */
  changesNothing?: true;
  query?: z.ZodObject;
  /** A request without a body counts as `{}`. */
  body?: z.ZodType;
  bodyBytes?: number;
  bodyValues?: number;
  /** Where the body has an event's data, which is kept as bytes, as are the entries of `data_before` beside it. `*` stands for each item of an array. */
  payloadAt?: readonly string[];
  status: 200 | 201 | 202 | 204;
  /** The status when all that was asked for had been done before. */
  repeatStatus?: 200;
  response?: z.ZodType;
  /** The answer, with the status 200, to a body that has `dry_run`. */
  dryRunResponse?: z.ZodType;
}

const paged = z.strictObject(pageQuery);
const nothing = z.strictObject({});
const ENDPOINT = '/webhook-endpoints/{id}';

/** Every route of the API. The server, the OpenAPI document and the client's types are all made from this. */
// prettier-ignore
export const ROUTES = {
  createWorkspace: { method: 'post', path: '/workspaces', summary: 'Create a workspace',
    access: 'admin', role: 'backend', keepsToWorkspaces: true, body: workspaces.createWorkspaceSchema, status: 201, response: workspaces.workspaceSchema },
  listWorkspaces: { method: 'get', path: '/workspaces', summary: 'List workspaces, or find them by id, name or endpoint id',
    access: 'admin', keepsToWorkspaces: true, query: paged.extend({ q: text(1, 255).optional() }), status: 200, response: pageOf(workspaces.workspaceSchema) },
  getWorkspace: { method: 'get', path: '/workspaces/{id}', summary: 'Read a workspace',
    access: 'admin', status: 200, response: workspaces.workspaceSchema },
  updateWorkspace: { method: 'patch', path: '/workspaces/{id}', summary: 'Change a workspace; `policy` merges by field',
    access: 'admin', role: 'backend', body: workspaces.updateWorkspaceSchema, status: 200, response: workspaces.workspaceSchema },
  deleteWorkspace: { method: 'delete', path: '/workspaces/{id}', summary: 'Stop a workspace at once and erase its data',
    access: 'admin', role: 'backend', status: 204 },
  createApiKey: { method: 'post', path: '/workspaces/{id}/api-keys', summary: 'Create a key',
    access: 'admin', role: 'backend', body: workspaces.createApiKeySchema, status: 201, response: workspaces.newApiKeySchema },
  listApiKeys: { method: 'get', path: '/workspaces/{id}/api-keys', summary: 'List keys',
    access: 'admin', query: paged, status: 200, response: pageOf(workspaces.apiKeySchema) },
  updateApiKey: { method: 'patch', path: '/workspaces/{id}/api-keys/{keyId}', summary: "Change a key's scopes or name; without `write`, its portal links end",
    access: 'admin', role: 'backend', body: workspaces.updateApiKeySchema, status: 200, response: workspaces.apiKeySchema },
  lookUpApiKey: { method: 'post', path: '/api-keys/look-up', summary: 'Say whether a key is in use or revoked, and change nothing',
    access: 'admin', changesNothing: true, body: workspaces.lookUpKeySchema, status: 200, response: workspaces.keyLookupSchema },
  revokeApiKey: { method: 'delete', path: '/workspaces/{id}/api-keys/{keyId}', summary: 'Revoke a key and its portal links',
    access: 'admin', role: 'backend', status: 204 },

  putEventType: { method: 'put', path: '/event-types/{name}', summary: 'Add or replace a type in the catalogue',
    access: 'admin', body: eventTypes.putEventTypeSchema, bodyValues: Infinity, status: 200, response: eventTypes.eventTypeSchema },
  checkEventType: { method: 'post', path: '/event-types/{name}/check', summary: "Try a definition on the type's latest events, and change nothing",
    access: 'admin', changesNothing: true, body: eventTypes.putEventTypeSchema, bodyValues: Infinity, status: 200, response: eventTypes.typeCheckSchema },
  listEventTypes: { method: 'get', path: '/event-types', summary: 'List the catalogue',
    access: 'any', query: paged, status: 200, response: pageOf(eventTypes.eventTypeSchema) },
  getEventType: { method: 'get', path: '/event-types/{name}', summary: 'Read a type',
    access: 'any', status: 200, response: eventTypes.eventTypeSchema },
  deleteEventType: { method: 'delete', path: '/event-types/{name}', summary: 'Remove a type from the catalogue',
    access: 'admin', status: 204 },

  putFormat: { method: 'put', path: '/formats/{name}', summary: 'Add or replace a format',
    access: 'admin', body: formats.putFormatSchema, status: 200, response: formats.formatDefinitionSchema },
  checkFormat: { method: 'post', path: '/formats/{name}/check', summary: 'Answer as putting or removing a format would, and change nothing',
    access: 'admin', changesNothing: true, body: formats.formatCheckSchema, status: 200, response: formats.checkedFormatSchema },
  listFormats: { method: 'get', path: '/formats', summary: 'List the formats that this key may choose',
    access: 'any', query: paged, status: 200, response: pageOf(formats.formatDefinitionSchema) },
  getFormat: { method: 'get', path: '/formats/{name}', summary: 'Read a format',
    access: 'any', status: 200, response: formats.formatDefinitionSchema },
  deleteFormat: { method: 'delete', path: '/formats/{name}', summary: 'Remove a format that nothing names',
    access: 'admin', status: 204 },

  publish: { method: 'post', path: '/events', summary: 'Publish an event',
    access: 'publish', body: events.publishSchema, payloadAt: ['data'], status: 202, repeatStatus: 200, response: events.receiptSchema },
  publishBatch: { method: 'post', path: '/events/batch', summary: 'Publish up to 1,000 events, all or nothing',
    access: 'publish', body: events.publishBatchSchema, bodyBytes: LIMITS.batchBytes, payloadAt: ['events', '*', 'data'],
    status: 202, response: events.batchReceiptSchema },
  listEvents: { method: 'get', path: '/events', summary: 'Read the feed',
    access: 'read', query: events.feedQuerySchema, status: 200, response: events.feedPageSchema },
  getEvent: { method: 'get', path: '/events/{id}', summary: 'Read an event',
    access: 'read', query: events.eventQuerySchema, status: 200, response: events.eventSchema },
  listEventEndpoints: { method: 'get', path: '/events/{id}/endpoints', summary: 'Say what became of an event at each endpoint',
    access: 'read', query: paged, status: 200, response: pageOf(deliveries.eventOutcomeSchema) },
  listEventDeliveries: { method: 'get', path: '/events/{id}/deliveries', summary: "List an event's deliveries, newest first",
    access: 'read', query: paged, status: 200, response: pageOf(deliveries.deliverySchema) },
  eraseEvent: { method: 'delete', path: '/events/{id}/data', summary: "Erase an event's payload and the stored responses",
    access: 'admin', status: 204 },
  search: { method: 'get', path: '/search', summary: 'Find events in all workspaces, newest first',
    access: 'admin', keepsToWorkspaces: true, query: events.searchQuerySchema, status: 200, response: pageOf(events.searchHitSchema) },

  listDestinationTypes: { method: 'get', path: '/destination-types', summary: 'Describe the types of queue and bucket, with their fields',
    access: 'any', status: 200, response: z.object({ data: z.array(destinationTypeSchema) }) },
  createEndpoint: { method: 'post', path: '/webhook-endpoints', summary: 'Register an endpoint',
    access: 'write', role: 'backend', body: endpoints.createEndpointSchema, status: 201, response: endpoints.newEndpointSchema },
  listEndpoints: { method: 'get', path: '/webhook-endpoints', summary: 'List endpoints, oldest first',
    access: 'read', query: endpoints.endpointQuerySchema, status: 200, response: pageOf(endpoints.endpointSchema) },
  getEndpoint: { method: 'get', path: ENDPOINT, summary: 'Read an endpoint',
    access: 'read', status: 200, response: endpoints.endpointSchema },
  updateEndpoint: { method: 'patch', path: ENDPOINT, summary: 'Change, pause or enable an endpoint',
    access: 'write', role: 'backend', body: endpoints.updateEndpointSchema, status: 200, response: endpoints.endpointSchema },
  deleteEndpoint: { method: 'delete', path: ENDPOINT, summary: 'Delete an endpoint',
    access: 'write', role: 'backend', status: 204 },
  rotateSecret: { method: 'post', path: `${ENDPOINT}/rotate-secret`, summary: 'Replace the secret, with an overlap',
    access: 'write', role: 'backend', body: endpoints.rotateSecretSchema, status: 200, response: endpoints.rotationSchema },
  sendTest: { method: 'post', path: `${ENDPOINT}/test`, summary: 'Send a test event to this endpoint alone',
    access: 'write', role: 'support', body: endpoints.sendTestSchema, status: 202, response: deliveries.deliverySchema },
  compareEndpoint: { method: 'post', path: '/workspaces/{id}/webhook-endpoints/{endpointId}/compare', summary: 'Name the fields that a PATCH would change, and change nothing',
    access: 'admin', changesNothing: true, body: endpoints.updateEndpointSchema, status: 200, response: endpoints.comparisonSchema },
  previewBody: { method: 'post', path: `${ENDPOINT}/preview`, summary: 'Show the body that an event would get, and send nothing',
    access: 'read', changesNothing: true, body: formats.previewRequestSchema, payloadAt: ['data'], status: 200, response: formats.previewSchema },
  listVerifiers: { method: 'get', path: `${ENDPOINT}/verifiers`, summary: "Get code that verifies this endpoint's deliveries, in six languages",
    access: 'read', status: 200, response: formats.verifiersSchema },
  listDeliveries: { method: 'get', path: `${ENDPOINT}/deliveries`, summary: 'Read the delivery log, newest first',
    access: 'read', query: deliveries.deliveryQuerySchema, status: 200, response: pageOf(deliveries.deliverySchema) },
  getDelivery: { method: 'get', path: `${ENDPOINT}/deliveries/{deliveryId}`, summary: 'Read a delivery with its bodies',
    access: 'read', status: 200, response: deliveries.deliveryDetailSchema },
  findDelivery: { method: 'get', path: '/deliveries/{id}', summary: 'Read a delivery by its id alone',
    access: 'read', status: 200, response: deliveries.deliveryDetailSchema },
  getMissing: { method: 'get', path: `${ENDPOINT}/missing`, summary: 'Count the events that have not arrived',
    access: 'read', status: 200, response: recoveries.missingSchema },
  listMissingEvents: { method: 'get', path: `${ENDPOINT}/missing/events`, summary: 'List the missing events, oldest first',
    access: 'read', query: paged, status: 200, response: pageOf(recoveries.missingEventSchema) },
  sendEvent: { method: 'post', path: `${ENDPOINT}/events/{eventId}/send`, summary: 'Send one event, whether or not it had a delivery',
    access: 'write', role: 'support', body: nothing, status: 202, response: deliveries.deliverySchema },
  redeliver: { method: 'post', path: `${ENDPOINT}/deliveries/{deliveryId}/redeliver`, summary: 'Send the event again, or a pending delivery now',
    access: 'write', role: 'support', body: nothing, status: 202, response: deliveries.deliverySchema },
  recover: { method: 'post', path: `${ENDPOINT}/recover`, summary: 'Send every event of a time that has not arrived',
    access: 'write', role: 'support', body: recoveries.recoverSchema, status: 202, response: recoveries.recoverySchema },
  previewRecovery: { method: 'post', path: `${ENDPOINT}/recover/preview`, summary: 'Count what a recovery would send, and send nothing',
    access: 'read', changesNothing: true, body: recoveries.recoverSchema, status: 200, response: recoveries.recoveryPreviewSchema },
  stopRecovery: { method: 'delete', path: `${ENDPOINT}/recoveries/{recoveryId}`, summary: 'Stop a recovery; what it has not sent is missing again',
    access: 'write', role: 'support', status: 204 },
  listRecoveries: { method: 'get', path: `${ENDPOINT}/recoveries`, summary: 'List recoveries, newest first',
    access: 'read', query: paged, status: 200, response: pageOf(recoveries.recoverySchema) },
  getRecovery: { method: 'get', path: `${ENDPOINT}/recoveries/{recoveryId}`, summary: "Read a recovery's progress and outcomes",
    access: 'read', status: 200, response: recoveries.recoveryDetailSchema },

  getEndpointStats: { method: 'get', path: `${ENDPOINT}/stats`, summary: "Count an endpoint's attempts over time",
    access: 'read', query: stats.statsQuerySchema, status: 200, response: stats.seriesSchema },
  getEndpointTotals: { method: 'get', path: '/stats/endpoints', summary: "Count each endpoint's recent attempts",
    access: 'read', query: stats.statsQuerySchema, status: 200, response: stats.endpointTotalsSchema },
  getOverview: { method: 'get', path: '/stats/overview', summary: 'Throughput, backlog and the worst endpoints',
    access: 'admin', keepsToWorkspaces: true, query: stats.statsQuerySchema, status: 200, response: stats.overviewSchema },
  listTroubledEndpoints: { method: 'get', path: '/stats/troubled-endpoints', summary: 'List the endpoints that are failing or have a backlog',
    access: 'admin', keepsToWorkspaces: true, query: paged, status: 200, response: stats.troubledPageSchema },
  listUsage: { method: 'get', path: '/usage', summary: 'Count events, deliveries and attempts for each workspace and day',
    access: 'admin', keepsToWorkspaces: true, query: stats.usageQuerySchema, status: 200, response: stats.usagePageSchema },

  exportEvents: { method: 'get', path: '/export/events', summary: 'Read the events of one workspace or of all, with their keys',
    access: 'read', keepsToWorkspaces: true, spansWorkspaces: true, query: exportQuerySchema, status: 200, response: pageOf(exportedEventSchema) },
  exportDeliveries: { method: 'get', path: '/export/deliveries', summary: 'Read the deliveries of one workspace or of all, with their attempts',
    access: 'read', keepsToWorkspaces: true, spansWorkspaces: true, query: exportQuerySchema, status: 200, response: pageOf(exportedDeliverySchema) },

  createFreeze: { method: 'post', path: '/freezes', summary: 'Hold the matching deliveries; with no fields, all of them',
    access: 'admin', body: incidents.createFreezeSchema, status: 201, response: incidents.freezeSchema, dryRunResponse: incidents.pendingCountSchema },
  listFreezes: { method: 'get', path: '/freezes', summary: 'List the freezes in force, newest first',
    access: 'admin', keepsToWorkspaces: true, query: incidents.freezeQuerySchema, status: 200, response: pageOf(incidents.freezeSchema) },
  liftFreeze: { method: 'delete', path: '/freezes/{id}', summary: 'Lift a freeze, and let its deliveries go',
    access: 'admin', status: 204 },
  createCancellation: { method: 'post', path: '/cancellations', summary: 'End the matching pending deliveries for good',
    access: 'admin', body: incidents.createCancellationSchema, status: 202, response: incidents.cancellationSchema, dryRunResponse: incidents.cancellationCountSchema },
  getCancellation: { method: 'get', path: '/cancellations/{id}', summary: "Read a cancellation's progress",
    access: 'admin', keepsToWorkspaces: true, status: 200, response: incidents.cancellationSchema },
  createErasure: { method: 'post', path: '/erasures', summary: 'Erase every event of a resource, with its keys',
    access: 'admin', body: incidents.createErasureSchema, status: 202, response: incidents.erasureSchema },
  getErasure: { method: 'get', path: '/erasures/{id}', summary: "Read an erasure's progress",
    access: 'admin', keepsToWorkspaces: true, status: 200, response: incidents.erasureSchema },

  createOperatorKey: { method: 'post', path: '/operator-keys', summary: 'Create a key that works in all workspaces, with a role',
    access: 'admin', body: operators.createOperatorKeySchema, status: 201, response: operators.newOperatorKeySchema },
  listOperatorKeys: { method: 'get', path: '/operator-keys', summary: 'List operator keys',
    access: 'admin', role: 'admin', query: operators.operatorKeyQuerySchema, status: 200, response: pageOf(operators.operatorKeySchema) },
  revokeOperatorKey: { method: 'delete', path: '/operator-keys/{id}', summary: 'Revoke an operator key, with its sessions and portal links',
    access: 'admin', status: 204 },
  listAuditLog: { method: 'get', path: '/audit-log', summary: 'Read who changed what, newest first',
    access: 'read', role: 'admin', spansWorkspaces: true, query: operators.auditQuerySchema, status: 200, response: pageOf(operators.auditEntrySchema) },

  createPortalLink: { method: 'post', path: '/portal-links', summary: "Make a link to the workspace's portal",
    access: 'write', role: 'support', body: workspaces.createPortalLinkSchema, status: 201, response: workspaces.portalLinkSchema },
  getCaller: { method: 'get', path: '/me', summary: 'Say what this key is and may do',
    access: 'any', status: 200, response: workspaces.callerSchema },
  openConsoleSession: { method: 'post', path: '/console-session', summary: "Trade an operator's key for the console's cookie",
    access: 'admin', keepsToWorkspaces: true, role: 'read', setsCookie: true, body: nothing, status: 201, response: z.object({ expires_at: timestamp }) },
  closeConsoleSession: { method: 'delete', path: '/console-session', summary: "End the console's session, and the portal links that it made",
    access: 'public', status: 204 },
  listSourceIps: { method: 'get', path: '/source-ips', summary: 'List the addresses that deliveries come from',
    access: 'public', status: 200, response: z.object({ data: z.array(z.string()) }) },
} as const satisfies Record<string, Route>;

export type Routes = typeof ROUTES;
export type RouteName = keyof Routes;

type ParameterNames<Path> = Path extends `${string}{${infer Name}}${infer Rest}` ? Name | ParameterNames<Rest> : never;
type SchemaAt<Name extends RouteName, Part extends string> =
  Routes[Name] extends Record<Part, infer Schema extends z.ZodType> ? Schema : z.ZodUndefined;
type DryRunResponseOf<Name extends RouteName> = Routes[Name] extends { dryRunResponse: infer Schema extends z.ZodType }
  ? z.output<Schema>
  : never;

export type ParamsOf<Name extends RouteName> = Record<ParameterNames<Routes[Name]['path']>, string>;
export type ResponseOf<Name extends RouteName> = z.output<SchemaAt<Name, 'response'>> | DryRunResponseOf<Name>;
/** As the caller writes it. */
export type InputOf<Name extends RouteName, Part extends 'query' | 'body'> = z.input<SchemaAt<Name, Part>>;
/** As the handler gets it. */
export type ParsedOf<Name extends RouteName, Part extends 'query' | 'body'> = z.output<SchemaAt<Name, Part>>;
