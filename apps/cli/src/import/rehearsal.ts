import type { Hookline, Policy } from '@hookline/client';
import { ApiError, notFound, type UpdateWorkspace } from '@hookline/contract';
import { onCode } from '../failure.ts';
import type { Destination } from './destination.ts';

interface Plan {
  policy: Policy;
  /** These two are of a workspace that exists. */
  preset?: UpdateWorkspace['preset'];
  ownPolicy?: UpdateWorkspace['policy'];
  /** Of the endpoints that the workspace would have. */
  externalIds: (string | null)[];
}

/**
 * A dry run. Only the server knows which addresses it allows, so each endpoint is offered to a scratch workspace that
 * may have none. The limit is checked last: an endpoint that is refused for it has passed everything else.
 */
export async function startRehearsal(client: Hookline, update: boolean): Promise<Destination> {
  const scratch = await client.request('POST /workspaces', { body: { name: 'Dry run of hookline import' } });
  const params = { id: scratch.id };
  const changeScratch = async (body: UpdateWorkspace): Promise<Policy> =>
    (await client.request('PATCH /workspaces/{id}', { params, body })).policy;
  let { brand } = await changeScratch({ policy: { max_endpoints: 0 } });
  const plans = new Map<string, Plan>();
  const policies = new Map<string, Policy>();

  async function planOf(id: string): Promise<Plan | undefined> {
    if (plans.has(id)) return plans.get(id);
    const found = await client.request('GET /workspaces/{id}', { params: { id } }).catch(onCode('NOT_FOUND', null));
    if (!found) return undefined;
    const plan: Plan = { policy: found.policy, preset: found.preset, ownPolicy: found.own_policy, externalIds: [] };
    for await (const { external_id } of client.list('GET /webhook-endpoints', { workspaceId: id }))
      plan.externalIds.push(external_id);
    plans.set(id, plan);
    return plan;
  }

  /** The server checks a preset and a policy, and says what comes of them. Most lines of a file have the same. */
  async function policyFrom(given: Pick<UpdateWorkspace, 'preset' | 'policy'>): Promise<Policy> {
    const name = JSON.stringify(given);
    const known = policies.get(name);
    if (known) return known;
    const { policy = {}, preset = scratch.preset } = given;
    const others = (Object.keys(scratch.policy) as (keyof Policy)[]).filter((field) => policy[field] === undefined);
    const inForce = await changeScratch({ preset, policy, reset_policy: others });
    ({ brand } = await changeScratch({ policy: { max_endpoints: 0 } }));
    policies.set(name, inForce);
    return inForce;
  }

  return {
    async addWorkspace({ id, preset, policy, payload_version }) {
      const plan = await planOf(id);
      if (plan && !update) return { result: 'exists' };
      // The server says whether the date has come.
      if (payload_version && payload_version > scratch.payload_version) await changeScratch({ payload_version });
      const inForce = await policyFrom({ preset: preset ?? plan?.preset, policy: policy ?? plan?.ownPolicy });
      plans.set(id, { externalIds: [], ...plan, policy: inForce });
      return { result: plan ? 'exists' : 'created' };
    },

    async addEndpoint(workspaceId, endpoint) {
      const plan = await planOf(workspaceId);
      if (!plan) throw notFound('workspace', workspaceId);
      const { policy, externalIds } = plan;
      if (brand !== policy.brand) ({ brand } = await changeScratch({ policy: { brand: policy.brand } }));
      const body = { format: policy.format, ...endpoint };
      await client
        .request('POST /webhook-endpoints', { workspaceId: scratch.id, body })
        .catch(onCode('ENDPOINT_LIMIT', null));
      if (externalIds.includes(body.external_id)) return { result: 'exists' };
      if (externalIds.length >= policy.max_endpoints)
        throw new ApiError('ENDPOINT_LIMIT', `This workspace may have ${policy.max_endpoints} endpoints.`);
      externalIds.push(body.external_id);
      return { result: 'created' };
    },

    close: () => client.request('DELETE /workspaces/{id}', { params }),
  };
}
