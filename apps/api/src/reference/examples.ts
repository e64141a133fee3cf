import type { RouteName } from '@hookline/contract';

const EVENT = { type: 'invoice.paid', resource_id: 'inv_42', data: { number: 'INV-42', amount: '49.00' } };

/** A request for each route that takes fields. A reader may try one after another, so none may spoil the next. */
export const EXAMPLE_BODIES: Partial<Record<RouteName, object>> = {
  createWorkspace: { id: 'cus_17', name: 'Example Shop', contact_email: 'ops@example.com' },
  updateWorkspace: { policy: { retry_schedule: [60, 600, 3600] } },
  createApiKey: { name: 'Backend', scopes: ['write'] },
  updateApiKey: { scopes: ['read'] },
  lookUpApiKey: { workspace_id: 'cus_17', key: 'shop_live_5b1f0c7e92d84a36' },
  putEventType: {
    description: 'An invoice has been paid in full.',
    schema: { type: 'object', required: ['amount'], properties: { amount: { type: 'string' } } },
    example: EVENT.data,
  },
  checkEventType: { description: 'An invoice has been paid in full.' },
  checkFormat: { definition: { body: '{{data}}', signed: '{{body}}', headers: { 'X-Signature': '{{signature}}' } } },
  putFormat: { body: '{{data}}', signed: '{{body}}', headers: { 'X-Hub-Signature-256': 'sha256={{signature}}' } },
  publish: { ...EVENT, idempotency_key: 'inv_42:paid' },
  publishBatch: { events: [{ ...EVENT, type: 'invoice.sent', idempotency_key: 'inv_42:sent' }] },
  createEndpoint: {
    url: 'https://example.com/webhooks',
    events: ['invoice.*'],
    filter: { 'data.amount': { $gte: 10 } },
  },
  compareEndpoint: { url: 'https://example.com/webhooks', events: ['invoice.*'] },
  updateEndpoint: { events: ['invoice.*', 'refund.*'] },
  rotateSecret: { overlap_seconds: 3600 },
  sendTest: { event_type: 'webhook.test' },
  previewBody: { type: EVENT.type, data: EVENT.data },
  recover: { since: '2026-12-01T00:00:00Z' },
  previewRecovery: { since: '2026-12-01T00:00:00Z' },
  createOperatorKey: { name: 'Support desk', role: 'support' },
  createFreeze: { events: ['invoice.*'], reason: 'Wrong amounts since the last deploy' },
  createCancellation: { events: ['invoice.*'], since: '2026-12-01T10:00:00Z' },
  createErasure: { workspace_id: 'cus_17', resource_id: 'user_42' },
  createPortalLink: { read_only: true },
};
