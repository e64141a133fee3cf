const MIB = 1024 * 1024;

export const API_VERSION = '2026-10-06';
export const OPERATOR_WORKSPACE = 'operator';
export const OPERATOR_KEY_PREFIX = 'hl_operator_';
export const TEST_EVENT_TYPE = 'webhook.test';

export const LIMITS = {
  dataBytes: MIB,
  dataDepth: 128,
  batchEvents: 1000,
  batchBytes: 16 * MIB,
  /** Made by one request, and so in one statement. A single event never has more. */
  batchDeliveries: 100_000,
  /** Any other request: an event of the largest size, with room around it. */
  bodyBytes: 2 * MIB,
  /** JSON values in a body, outside events' data. The largest valid batch or endpoint has half as many. */
  bodyValues: 20_000,
  /** A page ends at about this size, and holds one item at least. */
  pageBytes: 2 * MIB,
  pageItems: 500,
  urlLength: 2048,
  responseBytes: 2048,
  requestsPerSecond: 200,
  emailsPerDay: 50,
  /** A hundred years. Keeps every computed time a valid date. */
  durationSeconds: 3_153_600_000,
} as const;
