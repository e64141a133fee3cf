import { createHash } from 'node:crypto';
import type { Arguments } from '@hookline/client';
import {
  createEndpointSchema,
  createWorkspaceSchema,
  importedKeysSchema,
  invalid,
  originOf,
  validate,
  workspaceId,
} from '@hookline/contract';
import { fieldsOf, type Line } from '../input/json-lines.ts';

export type NewWorkspace = Arguments<'POST /workspaces'>['body'] & { id: string };
export type NewEndpoint = Arguments<'POST /webhook-endpoints'>['body'] & { external_id: string };

export type OwnKey = Arguments<'POST /workspaces/{id}/api-keys'>['body'] & { key: string };

export type ImportRecord =
  | { kind: 'workspace'; workspaceId: string; body: NewWorkspace; apiKeys: OwnKey[] }
  | { kind: 'endpoint'; workspaceId: string; body: NewEndpoint };

const ENDPOINT_FIELDS = ['url', 'events', 'secret', 'workspace_id'];
// Without an id of the user's, a second run would make the workspace again.
const workspaceLine = createWorkspaceSchema.extend({ id: workspaceId, api_keys: importedKeysSchema.nullish() });
const endpointLine = createEndpointSchema.extend({ workspace_id: workspaceId.nullish() });

/** An `external_id` is shown to the customer, so a URL's password plays no part in it. */
function idFromUrl(text: string): string {
  const url = URL.parse(text);
  const address = url ? originOf(url) + url.pathname + url.search : text;
  return `import:${createHash('sha256').update(address).digest('hex').slice(0, 32)}`;
}

function recordOf(line: Line, defaultWorkspace: string | undefined): ImportRecord {
  const { fields, raw } = fieldsOf(line);
  if (!ENDPOINT_FIELDS.some((name) => name in fields)) {
    const { api_keys, ...body } = validate(workspaceLine, fields, 'workspace');
    return { kind: 'workspace', workspaceId: body.id, body, apiKeys: api_keys ?? [] };
  }
  const { workspace_id, ...endpoint } = validate(endpointLine, fields, 'endpoint');
  const owner = workspace_id ?? defaultWorkspace;
  if (!owner) throw invalid('workspace_id', 'name the workspace here, or with --workspace');
  const filter = raw('filter') as NewEndpoint['filter'];
  const body = {
    ...endpoint,
    filter,
    template: raw('template'),
    external_id: endpoint.external_id ?? idFromUrl(endpoint.url),
  };
  return { kind: 'endpoint', workspaceId: owner, body };
}

/** Gives a function that reads a line, and throws an `ApiError` for a wrong one or for one that repeats another. */
export function createRecordReader(defaultWorkspace: string | undefined): (line: Line) => ImportRecord {
  const firstLines = new Map<string, number>();
  const keyLines = new Map<string, number>();
  return (line) => {
    const record = recordOf(line, defaultWorkspace);
    const identity = `${record.workspaceId} ${record.kind === 'endpoint' ? record.body.external_id : ''}`;
    const first = firstLines.get(identity);
    if (first && record.kind === 'workspace') throw invalid('id', `line ${first} has this workspace already`);
    if (first) throw invalid('external_id', `line ${first} is the same endpoint; give each an external_id of its own`);
    firstLines.set(identity, line.number);
    for (const [index, { key }] of (record.kind === 'workspace' ? record.apiKeys : []).entries()) {
      const holder = keyLines.get(key);
      if (holder) throw invalid(`api_keys[${index}].key`, `line ${holder} has this key already; list a key once`);
      keyLines.set(key, line.number);
    }
    return record;
  };
}
