import type { Sql, Transaction } from '../database.ts';
import type { Endpoint, EndpointHealth, Prisma } from '../generated/client.ts';
import { withBigInts } from '../models.ts';
import { statement } from '../statement.ts';
import { policyInterval, type BasePolicies, type WorkspaceRow } from './workspaces.ts';

export type EndpointRow = Endpoint & { health: EndpointHealth | null };
export type OwnedEndpoint = EndpointRow & { workspace: WorkspaceRow };
export type EndpointChange = Prisma.EndpointUpdateManyMutationInput;
export type NewEndpoint = Prisma.EndpointCreateManyInput;

const withHealth = { health: true } as const;
const live: Prisma.EndpointWhereInput = { OR: [{ disabledReason: null }, { disabledReason: { not: 'deleted' } }] };

export function insertEndpoint(tx: Transaction, endpoint: NewEndpoint): Promise<EndpointRow> {
  // A nested `create` would take four statements.
  return tx.models(async (m) => {
    const row = await m.endpoint.create({ data: endpoint });
    return { health: await m.endpointHealth.create({ data: { endpointId: row.id } }), ...row };
  });
}

export function findEndpoint(sql: Sql, workspaceKey: number, id: string): Promise<EndpointRow | null> {
  return sql.models((m) => m.endpoint.findFirst({ where: { id, workspaceKey, ...live }, include: withHealth }));
}

/** A deleted one too, whose row stays for as long as its log does. */
export function findLoggedEndpoint(sql: Sql, workspaceKey: number, id: string): Promise<EndpointRow | null> {
  return sql.models((m) => m.endpoint.findFirst({ where: { id, workspaceKey }, include: withHealth }));
}

/** For a page, on which Prisma's models would spend four times as long. */
export async function loadEndpoints(sql: Sql, ids: string[]): Promise<EndpointRow[]> {
  const [endpoints, healths] = await Promise.all([
    sql.rows<Endpoint>(
      `SELECT * FROM endpoints
       WHERE id = ANY($1) AND disabled_reason IS DISTINCT FROM 'deleted' ORDER BY id`,
      [ids],
    ),
    sql.rows<EndpointHealth>('SELECT * FROM endpoint_health WHERE endpoint_id = ANY($1)', [ids]),
  ]);
  const healthOf = new Map(healths.map((row) => [row.endpointId, withBigInts(row, 'hiddenAfter', 'hiddenLast')]));
  return endpoints.map((row) =>
    Object.assign(withBigInts(row, 'startSequence', 'matchingSequence'), { health: healthOf.get(row.id) ?? null }),
  );
}

export function findOwnedEndpoints(sql: Sql, ids: string[]): Promise<OwnedEndpoint[]> {
  return sql.models((m) =>
    m.endpoint.findMany({
      where: { id: { in: ids }, workspace: { id: { not: null } }, ...live },
      include: { ...withHealth, workspace: true },
      orderBy: { id: 'asc' },
    }),
  ) as Promise<OwnedEndpoint[]>;
}

/** Deleting an endpoint clears its external id. */
export async function findExternalIdHolder(
  sql: Sql,
  workspaceKey: number,
  externalId: string,
): Promise<string | undefined> {
  return (await sql.models((m) => m.endpoint.findFirst({ where: { workspaceKey, externalId }, select: { id: true } })))
    ?.id;
}

export async function countEndpoints(sql: Sql, workspaceKey: number): Promise<number> {
  const [row] = await sql.rows<{ count: number }>(
    "SELECT count(*) FROM endpoints WHERE workspace_key = $1 AND disabled_reason IS DISTINCT FROM 'deleted'",
    [workspaceKey],
  );
  return row?.count ?? 0;
}

export function saveEndpoint(tx: Transaction, id: string, data: EndpointChange): Promise<EndpointRow> {
  return tx.models((m) => m.endpoint.update({ where: { id }, data, include: withHealth }));
}

/** The row stays, stripped of all that is private, for as long as deliveries refer to it. */
export async function markEndpointsDeleted(
  tx: Transaction,
  where: { workspaceKey: number; id?: string },
  now: Date,
): Promise<number> {
  const secrets = { secret: null, previousSecret: null, previousSecretExpiresAt: null, basicAuth: null, headers: null };
  const { count } = await tx.models((m) =>
    m.endpoint.updateMany({
      where: { ...where, ...live },
      data: {
        ...secrets,
        url: '',
        description: null,
        template: null,
        oauth2: null,
        clientSecret: null,
        tls: null,
        clientKey: null,
        alertEmail: null,
        metadata: null,
        externalId: null,
        disabledReason: 'deleted',
        disabledAt: now,
      },
    }),
  );
  return count;
}

export function resetHealth(tx: Transaction, endpointId: string): Promise<EndpointHealth> {
  return tx.models((m) =>
    m.endpointHealth.update({
      where: { endpointId },
      data: { failingSince: null, lastFailureAt: null, lastErrorCode: null, lastErrorMessage: null },
    }),
  );
}

export interface EndpointRef {
  id: string;
  workspaceKey: number;
}

export const listEndpointsToDisable = statement<{ policies: BasePolicies }, EndpointRef>(
  `SELECT e.id, e.workspace_key
   FROM endpoint_health h JOIN endpoints e ON e.id = h.endpoint_id JOIN workspaces w ON w.key = e.workspace_key
   WHERE e.disabled_reason IS NULL AND h.last_failure_at >= h.failing_since + ${policyInterval('disable_after_seconds')}`,
);

/** An endpoint that is being changed is left for the next round. */
export const eraseExpiredSecrets = statement<{ now: Date; limit: number }>(
  `UPDATE endpoints SET previous_secret = NULL, previous_public_key = NULL, previous_secret_expires_at = NULL
   WHERE id = ANY(ARRAY(
     SELECT id FROM endpoints WHERE previous_secret_expires_at <= $now LIMIT $limit FOR NO KEY UPDATE SKIP LOCKED
   )) RETURNING 1`,
);

export function listEndpointsWithSecrets(sql: Sql, after: string, take: number): Promise<Endpoint[]> {
  return sql.models((m) =>
    m.endpoint.findMany({ where: { id: { gt: after }, ...live }, orderBy: { id: 'asc' }, take }),
  );
}

/** The ids of the encryption keys that stored values need. */
export async function listKeyIdsInUse(sql: Sql): Promise<string[]> {
  const rows = await sql.rows<{ keyId: string }>(
    `SELECT DISTINCT split_part(stored, '.', 2) AS key_id
     FROM endpoints, unnest(ARRAY[secret, previous_secret, basic_auth, headers, client_secret, client_key,
       substring(url FROM $1), substring(oauth2::json ->> 'token_url' FROM $1)]) AS stored
     WHERE stored IS NOT NULL AND disabled_reason IS DISTINCT FROM 'deleted'`,
    ['^[^?#]*[?]([^#]+)'],
  );
  return rows.map(({ keyId }) => keyId);
}
