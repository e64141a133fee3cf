import type { Policy } from '@hookline/contract';
import { isUnavailable, statement, WORKSPACE_IS_LIVE, type EndpointSettings } from '@hookline/db';
import { Batcher } from '@hookline/runtime';
import { LRUCache } from 'lru-cache';
import type { Context } from '../context.ts';
import { policyOf } from '../workspaces/policy.ts';

/** An endpoint's settings with its workspace's policy, as of one revision. */
export interface Recipient {
  revision: string;
  endpoint: EndpointSettings;
  workspace: { key: number; id: string; policy: Policy; payloadVersion: string; awsExternalId: string };
}

const REVISION = "e.xmin::text || ' ' || w.xmin::text";

/** SQL, of the row `o`: a text that changes whenever its endpoint or its workspace does. */
export const RECIPIENT_REVISION = `(SELECT ${REVISION} FROM endpoints e, workspaces w WHERE e.id = o.endpoint_id AND w.key = o.workspace_key)`;

const LOADED_AT_ONCE = 100;
const MAX_BYTES = 64 * 1024 * 1024;
/** What a recipient takes in memory beside its texts. */
const OBJECT_BYTES = 2048;
const COMPILED_BYTES_PER_CHARACTER = 64;

type Row = EndpointSettings & {
  revision: string;
  ownerId: string;
  awsExternalId: string;
  ownerVersion: string;
  preset: string;
  policy: object;
};

const load = statement<{ ids: string[] }, Row>(
  `SELECT e.*, ${REVISION} AS revision, w.id AS owner_id, w.aws_external_id, w.payload_version AS owner_version, w.preset, w.policy
   FROM endpoints e, LATERAL (SELECT xmin, * FROM workspaces WHERE key = e.workspace_key LIMIT 1) w
   WHERE e.id = ANY($ids) AND e.disabled_reason IS DISTINCT FROM 'deleted' AND ${WORKSPACE_IS_LIVE}`,
  'prepared',
);

/** An estimate. */
function bytesOf({ endpoint }: Recipient): number {
  let bytes = OBJECT_BYTES + (endpoint.template?.length ?? 0) * COMPILED_BYTES_PER_CHARACTER;
  for (const value of Object.values(endpoint).flat()) if (typeof value === 'string') bytes += value.length + 24;
  return bytes;
}

interface Wanted {
  workspaceKey: number;
  endpointId: string;
  revision: string | null;
}

/** Needs no expiry, since each claim reads the revision. A change has one endpoint read again, when that is next needed. */
export class Recipients {
  readonly #kept = new LRUCache<string, Recipient>({ maxSize: MAX_BYTES, sizeCalculation: bytesOf });
  readonly #loading: Batcher<Wanted, Recipient | undefined>;

  /** `persist` outlasts an outage of Postgres. */
  constructor(
    private readonly context: Context,
    persist: <Result>(work: () => Promise<Result>) => Promise<Result>,
  ) {
    this.#loading = new Batcher({
      run: (wanted) => persist(() => this.#load(wanted)),
      maxWeight: LOADED_AT_ONCE,
      ownerOf: ({ workspaceKey }) => workspaceKey,
      mayBeOneItem: (error) => !isUnavailable(error),
    });
  }

  /** Nothing if it has been deleted. One that is kept waits for nobody's load. */
  get(wanted: Wanted): Recipient | Promise<Recipient | undefined> {
    const kept = this.#kept.get(wanted.endpointId);
    return kept?.revision === wanted.revision ? kept : this.#loading.add(wanted);
  }

  async #load(wanted: Wanted[]): Promise<(Recipient | undefined)[]> {
    const found = new Map<string, Recipient>();
    const stale = new Set<string>();
    for (const { endpointId, revision } of wanted) {
      const kept = this.#kept.get(endpointId);
      if (kept?.revision === revision) found.set(endpointId, kept);
      else stale.add(endpointId);
    }
    const rows = stale.size > 0 ? await load(this.context.db, { ids: [...stale] }) : [];
    for (const {
      revision,
      ownerId: id,
      awsExternalId,
      ownerVersion: payloadVersion,
      preset,
      policy,
      ...endpoint
    } of rows) {
      const workspace = {
        awsExternalId,
        key: endpoint.workspaceKey,
        id,
        payloadVersion,
        policy: policyOf(this.context, { preset, policy }),
      };
      found.set(endpoint.id, { revision, endpoint, workspace });
    }
    for (const id of stale) this.#kept.set(id, found.get(id));
    return wanted.map(({ endpointId }) => found.get(endpointId));
  }
}
