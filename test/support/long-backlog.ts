import { ok } from './caller.ts';
import { startReceiver } from './receiver.ts';

/** Makes a paused endpoint with more pending deliveries than a backlog's count reads. They have no events. */
export async function addLongBacklog(system) {
  const workspace = await system.workspace({ policy: { retry_schedule: [3600] } });
  const endpoint = await workspace.addEndpoint(await startReceiver(500));
  await workspace.publish();
  await workspace.attempted(endpoint);
  await ok(workspace.patch(endpoint.path, { status: 'disabled' }));
  await system.sql(
    `INSERT INTO owed (event_id, endpoint_id, workspace_key, event_sequence, event_type, data_bytes, state, standing, id, origin, due_at)
     SELECT event_id || n, endpoint_id, workspace_key, 1 + n, event_type, data_bytes, state, standing,
            overlay(replace(id::text, '-', '') PLACING lpad(n::text, 6, '0') FROM 27)::uuid, origin, due_at
     FROM owed, generate_series(1, 25000) n WHERE endpoint_id = $1 ON CONFLICT DO NOTHING`,
    [endpoint.id],
  );
  return { workspace, endpoint };
}
