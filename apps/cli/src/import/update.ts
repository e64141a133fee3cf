import { isDeepStrictEqual } from 'node:util';
import type { Answer, Hookline, Policy } from '@hookline/client';
import { DESTINATION_TYPES, type DestinationTypeName } from '@hookline/contract';
import { onCode } from '../failure.ts';
import type { NewEndpoint, NewWorkspace } from './records.ts';

/** Each function here gives the names of the fields that differ, and changes them only if `write` is set. */
export interface Updating {
  client: Hookline;
  write: boolean;
}

/** A field that the line leaves out stays as it is. A `policy` on the line is all of the workspace's own policy. */
export async function updateWorkspace({ client, write }: Updating, line: NewWorkspace): Promise<string[]> {
  const { id, policy, ...fields } = line;
  const stored = await client.request('GET /workspaces/{id}', { params: { id } });
  const wanted = { ...fields, ...(fields.metadata === null && { metadata: {} }) };
  const differing = <Fields extends object>(names: string[], old: Fields, given: Partial<Fields>): string[] =>
    names.filter((name) => !isDeepStrictEqual(old[name as keyof Fields], given[name as keyof Fields]));
  const policyNames = policy ? (Object.keys({ ...stored.own_policy, ...policy }) as (keyof Policy)[]) : [];
  const changed = [
    ...differing<object>(Object.keys(wanted), stored, wanted),
    ...differing<object>(policyNames, stored.own_policy, policy ?? {}).map((name) => `policy.${name}`),
  ];
  const body = { ...fields, policy, reset_policy: policyNames.filter((name) => policy?.[name] === undefined) };
  if (write && changed.length > 0) await client.request('PATCH /workspaces/{id}', { params: { id }, body });
  return changed;
}

/** Nothing if the line's endpoint, or its workspace, is not there. */
export async function findEndpoint(
  client: Hookline,
  workspaceId: string,
  line: NewEndpoint,
): Promise<string | undefined> {
  const query = { external_id: line.external_id };
  const page = await client.request('GET /webhook-endpoints', { workspaceId, query }).catch(onCode('NOT_FOUND', null));
  return page?.data[0]?.id;
}

const blankFieldsOf = (type: DestinationTypeName): object =>
  Object.fromEntries(DESTINATION_TYPES[type].fields.map(({ name }) => [name, null]));

type Comparison = Answer<'POST /workspaces/{id}/webhook-endpoints/{endpointId}/compare'>;

/** A secret that the endpoint has had before is left out, since it may have been replaced because it leaked. */
export async function updateEndpoint(
  { client, write }: Updating,
  { workspaceId, id }: { workspaceId: string; id: string },
  line: NewEndpoint,
): Promise<Comparison> {
  const { oauth2, tls, destination } = line;
  const url = URL.parse(line.url);
  // A PATCH keeps the parts of these that it is not given. On a line each is whole.
  const body = {
    ...line,
    ...(!url?.username && !url?.password && { has_basic_auth: false as const }),
    ...(oauth2 && { oauth2: { scope: null, audience: null, resource: null, client_auth: null, ...oauth2 } }),
    ...(destination && { destination: { ...blankFieldsOf(destination.type), ...destination } }),
    ...(tls && { tls: { client_cert: null, client_key: null, ca: null, ...tls } }),
  };
  const { changed, secret_retired } = await client.request(
    'POST /workspaces/{id}/webhook-endpoints/{endpointId}/compare',
    {
      params: { id: workspaceId, endpointId: id },
      body,
    },
  );
  if (secret_retired)
    return {
      ...(await updateEndpoint({ client, write }, { workspaceId, id }, { ...line, secret: undefined })),
      secret_retired,
    };
  // Setting even the same secret would end the overlap of a rotation.
  const secret = changed.includes('secret') || changed.includes('format') ? body.secret : undefined;
  if (write && changed.length > 0)
    await client.request('PATCH /webhook-endpoints/{id}', {
      workspaceId,
      params: { id },
      body: { ...body, secret },
    });
  return { changed };
}
