import type { Sql, Transaction } from '../database.ts';
import type { Endpoint, EndpointHealth, Prisma } from '../generated/client.ts';
import { withBigInts } from '../models.ts';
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
      `SELECT *, unsettled AS backlog_changes FROM endpoints
       WHERE id = ANY($1) AND disabled_reason IS DISTINCT FROM 'deleted' ORDER BY id`,
      [ids],
    ),
    sql.rows<EndpointHealth>('SELECT * FROM endpoint_health WHERE endpoint_id = ANY($1)', [ids]),
  ]);
  const healthOf = new Map(
    healths.map((row) => [row.endpointId, withBigInts(row, 'purgedDeliveredSequence', 'purgedEarlierSequence')]),
  );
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
        ...BACKLOG_OUTDATED,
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

/**
 * An endpoint's backlog is outdated while its pending deliveries have yet to follow a change: to be woken, failed or
 * put in order. It is stored as a count of such changes, so that one which is made during that work is not missed.
 */
export type OutdatedBacklog = Pick<
  Endpoint,
  'id' | 'workspaceKey' | 'disabledReason' | 'backlogChanges' | 'orderBacklogAfter'
>;

/** Part of an `EndpointChange`. */
export const BACKLOG_OUTDATED = { backlogChanges: { increment: 1 } } as const;

export async function markBacklogsOutdated(tx: Transaction, ids: string[]): Promise<void> {
  await tx.rows(
    `UPDATE endpoints SET unsettled = unsettled + 1
     WHERE id = ANY(ARRAY(SELECT id FROM endpoints WHERE id = ANY($1) ORDER BY id FOR NO KEY UPDATE))`,
    [ids],
  );
}

export function listOutdatedBacklogs(sql: Sql): Promise<OutdatedBacklog[]> {
  return sql.models((m) =>
    m.endpoint.findMany({
      where: { OR: [{ backlogChanges: { gt: 0 } }, { orderBacklogAfter: { not: null } }] },
      select: { id: true, workspaceKey: true, disabledReason: true, backlogChanges: true, orderBacklogAfter: true },
    }),
  );
}

/** Leaves it outdated if the endpoint has changed again since `backlog` was read. */
export async function markBacklogUpdated(sql: Sql, backlog: OutdatedBacklog): Promise<void> {
  await sql.models((m) =>
    m.endpoint.updateMany({
      where: { id: backlog.id, backlogChanges: backlog.backlogChanges, disabledReason: backlog.disabledReason },
      data: { backlogChanges: 0 },
    }),
  );
}

export interface EndpointRef {
  id: string;
  workspaceKey: number;
}

export function listEndpointsToDisable(sql: Sql, policies: BasePolicies): Promise<EndpointRef[]> {
  return sql.rows(
    `SELECT e.id, e.workspace_key
     FROM endpoint_health h JOIN endpoints e ON e.id = h.endpoint_id JOIN workspaces w ON w.key = e.workspace_key
     WHERE e.disabled_reason IS NULL AND h.last_failure_at >= h.failing_since + ${policyInterval('disable_after_seconds')}`,
    [policies],
  );
}

/** Gives how many went. An endpoint that is being changed is left for the next round. */
export async function eraseExpiredSecrets(sql: Sql, now: Date, limit: number): Promise<number> {
  const rows = await sql.rows(
    `UPDATE endpoints SET previous_secret = NULL, previous_public_key = NULL, previous_secret_expires_at = NULL
     WHERE id = ANY(ARRAY(
       SELECT id FROM endpoints WHERE previous_secret_expires_at <= $1 LIMIT $2 FOR NO KEY UPDATE SKIP LOCKED
     )) RETURNING 1`,
    [now, limit],
  );
  return rows.length;
}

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
