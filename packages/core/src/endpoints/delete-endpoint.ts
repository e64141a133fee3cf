import { notFound } from '@hookline/contract';
import { markEndpointsDeleted, type EndpointRef } from '@hookline/db';
import type { Context } from '../context.ts';
import { stopBacklog } from '../owed/follow-wakes.ts';
import { withNewVersion } from '../workspaces/versioned-change.ts';

/** Nothing more is sent from here on, and nothing is owed to it. */
export async function deleteEndpoint(context: Context, endpoint: EndpointRef): Promise<void> {
  const tellQueue = await withNewVersion(context.db, endpoint.workspaceKey, async (tx) => {
    if ((await markEndpointsDeleted(tx, endpoint, context.clock.now())) === 0) throw notFound('endpoint', endpoint.id);
    return stopBacklog(context, tx, endpoint);
  });
  await context.tryQueue(tellQueue);
}
