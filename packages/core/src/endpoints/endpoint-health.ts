import type { DeliveryError } from '@hookline/contract';
import { rowsOf, type Health } from '@hookline/db';

export interface StoredError {
  errorCode: DeliveryError['code'] | null;
  errorMessage: string | null;
}

/** What a run of attempts says of an endpoint. The other fields are about the failures after the last success. */
export interface HealthChange extends StoredError {
  endpointId: string;
  /** Where they went. They say nothing of an endpoint that has another URL by now. */
  url: string;
  succeeded: boolean;
  failingSince: Date | null;
  lastFailureAt: Date | null;
}

const CHANGES = rowsOf('health', {
  endpointId: 'text',
  url: 'text',
  succeeded: 'boolean',
  failingSince: 'timestamptz',
  lastFailureAt: 'timestamptz',
  errorCode: 'text',
  errorMessage: 'text',
});

/** The parts of a `WITH` that store the changes `$health`. A healthy endpoint's row is not written. */
export const SAVE_HEALTH = `current_health AS MATERIALIZED (
  SELECT * FROM ${CHANGES} WHERE url = (SELECT url FROM endpoints WHERE id = health.endpoint_id)
), saved_health AS (
  UPDATE endpoint_health h
  SET failing_since = CASE WHEN c.succeeded THEN c.failing_since ELSE coalesce(h.failing_since, c.failing_since) END,
      last_failure_at = c.last_failure_at, last_error_code = c.error_code, last_error_message = c.error_message
  FROM current_health c
  WHERE h.endpoint_id = c.endpoint_id AND h.endpoint_id = ANY(ARRAY(
    SELECT endpoint_id FROM endpoint_health
    WHERE endpoint_id = ANY(ARRAY(SELECT endpoint_id FROM current_health))
      AND (failing_since IS NOT NULL OR endpoint_id = ANY(ARRAY(SELECT endpoint_id FROM current_health WHERE failing_since IS NOT NULL)))
    ORDER BY endpoint_id FOR NO KEY UPDATE
  ))
)`;

export function toDeliveryError({ errorCode, errorMessage }: StoredError): DeliveryError | null {
  return errorCode && { code: errorCode, message: errorMessage ?? '' };
}

export function lastErrorOf(health: Health): DeliveryError | null {
  return toDeliveryError({ errorCode: health.lastErrorCode, errorMessage: health.lastErrorMessage });
}

/**
 * Folds attempts, in the order in which they ended, into one change for each endpoint and URL. A success ends the
 * run of failures that `failing_since` starts. Only the change for the URL that the endpoint still has is stored.
 */
export function healthChanges(
  attempts: Iterable<{ endpointId: string; url: string; endedAt: Date; error: DeliveryError | null }>,
): HealthChange[] {
  const changes = new Map<string, HealthChange>();
  for (const { endpointId, url, endedAt, error } of attempts) {
    const key = `${endpointId} ${url}`;
    const before = changes.get(key);
    changes.set(key, {
      endpointId,
      url,
      succeeded: error === null || (before?.succeeded ?? false),
      failingSince: error && (before?.failingSince ?? endedAt),
      lastFailureAt: error && endedAt,
      errorCode: error?.code ?? null,
      errorMessage: error?.message ?? null,
    });
  }
  return [...changes.values()];
}
