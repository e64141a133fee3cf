import { notFound } from '@hookline/contract';
import { statement, type EndpointRef } from '@hookline/db';
import type { Context } from '../context.ts';
import { stopBacklog } from '../owed/follow-wakes.ts';
import { withNewVersion } from '../workspaces/versioned-change.ts';

/** Without an id, all of the workspace's. A row stays, stripped of all that is private, for as long as deliveries refer to it. */
export const markEndpointsDeleted = statement<{ workspaceKey: number; id?: string; now: Date }>(
  `UPDATE endpoints SET disabled_reason = 'deleted', disabled_at = $now, url = '', description = NULL, template = NULL,
     secret = NULL, previous_secret = NULL, previous_secret_expires_at = NULL, basic_auth = NULL, headers = NULL,
     oauth2 = NULL, client_secret = NULL, tls = NULL, client_key = NULL, alert_email = NULL, metadata = NULL, external_id = NULL,
     destination = NULL, destination_secret = NULL
   WHERE workspace_key = $workspaceKey AND ($id::text IS NULL OR id = $id) AND disabled_reason IS DISTINCT FROM 'deleted'
   RETURNING 1`,
);

/** Nothing more is sent from here on, and nothing is owed to it. */
export async function deleteEndpoint(context: Context, endpoint: EndpointRef): Promise<void> {
  const tellQueue = await withNewVersion(context.db, endpoint.workspaceKey, async (tx) => {
    if (!(await markEndpointsDeleted.first(tx, { ...endpoint, now: context.clock.now() })))
      throw notFound('endpoint', endpoint.id);
    return stopBacklog(context, tx, endpoint);
  });
  await context.tryQueue(tellQueue);
}
