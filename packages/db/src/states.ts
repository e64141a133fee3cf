// Some columns hold a state in an indirect form. This file gives each of them its name.

/**
 * - `paused` by its owner: its pending deliveries wait.
 * - `disabled` by Hookline, for failing too long or answering 410: its pending deliveries fail.
 * - `deleted`: the row stays for as long as deliveries refer to it.
 */
export type EndpointState = 'enabled' | 'paused' | 'disabled' | 'deleted';

/** An endpoint that is missing from its workspace has been deleted. */
export function endpointState(endpoint: { disabledReason: string | null } | null | undefined): EndpointState {
  if (!endpoint || endpoint.disabledReason === 'deleted') return 'deleted';
  if (endpoint.disabledReason === null) return 'enabled';
  return endpoint.disabledReason === 'manual' ? 'paused' : 'disabled';
}

/** On an `ordered` endpoint, the events that were published without an `ordering_key` all have this one. */
export const DEFAULT_ORDERING_KEY = '';

/** Of workspace `w`. Deleting one clears its id, so that the id is free again while the janitor erases the data. */
export const WORKSPACE_IS_LIVE = 'w.id IS NOT NULL';

/** SQL for a text that changes whenever a format does. */
export const FORMATS_REVISION = "(SELECT md5(string_agg(name || ' ' || xmin::text, ' ' ORDER BY name)) FROM formats)";

/** Where a walk over rows in order of their ids starts. */
export const BEFORE_EVERY_ID = '';
