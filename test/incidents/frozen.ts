import { ok } from '../support/caller.ts';
import { startReceiver } from '../support/receiver.ts';
import { admin, system } from '../support/stage.ts';

export const dataAt = (receiver) => receiver.requests.map(({ json }) => json.data);

/** Its deliveries stay pending until `thaw` is called. */
export async function setUpFrozen(settings) {
  const [workspace, receiver] = [await system.workspace(), await startReceiver()];
  const endpoint = await workspace.addEndpoint(receiver, settings);
  const { id } = await ok(admin.post('/freezes', { workspace_id: workspace.id }));
  return { workspace, receiver, endpoint, thaw: () => ok(admin.delete(`/freezes/${id}`)) };
}
