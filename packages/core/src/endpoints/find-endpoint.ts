import { ApiError, notFound } from '@hookline/contract';
import {
  endpointState,
  everyRow,
  loadEndpoints,
  statement,
  type EndpointRow,
  type EndpointSettings,
  type Sql,
} from '@hookline/db';

const listNext = statement<{ after: string }, EndpointSettings>(
  "SELECT * FROM endpoints WHERE id > $after AND disabled_reason IS DISTINCT FROM 'deleted' ORDER BY id LIMIT 500",
);

export const everyEndpoint = (sql: Sql): AsyncGenerator<EndpointSettings> => everyRow(sql, listNext);

export async function requireEndpoint(sql: Sql, workspaceKey: number, id: string): Promise<EndpointRow> {
  const [endpoint] = await loadEndpoints(sql, [id]);
  if (endpoint?.workspaceKey !== workspaceKey) throw notFound('endpoint', id);
  return endpoint;
}

/** For all that sends something on request: a test, a redelivery or a recovery. */
export async function requireEnabledEndpoint(sql: Sql, workspaceKey: number, id: string): Promise<EndpointRow> {
  const endpoint = await requireEndpoint(sql, workspaceKey, id);
  if (endpointState(endpoint) === 'enabled') return endpoint;
  throw new ApiError(
    'ENDPOINT_DISABLED',
    'This endpoint is disabled. Enable it first, with PATCH {"status": "enabled"}.',
  );
}
