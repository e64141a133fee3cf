import type { Arguments, EventType, Hookline } from '@hookline/client';
import { OPERATOR_WORKSPACE, type RawJson } from '@hookline/contract';
import { statusOf } from '../../api/errors.ts';
import type { Entries } from '../../components/entries.ts';
import { FieldError } from '../../text/faults.ts';
import { typedJson } from '../../text/json.ts';
import { splitNames } from '../../text/lists.ts';

type Definition = Arguments<'PUT /event-types/{name}'>['body'];
export type Audience = 'all' | 'some' | 'none';

export const CATALOGUE = { to: '/event-types', label: 'Event types' };

/** A name may hold slashes and dots, so it is no part of the path. */
export const pageOfType = (name: string): string => `/event-type?${new URLSearchParams({ name }).toString()}`;

/** A hidden type is one that only the operator's own workspace sees. */
export function audienceOf({ workspaces }: Pick<EventType, 'workspaces'>): Audience {
  return !workspaces ? 'all' : workspaces.join() === OPERATOR_WORKSPACE ? 'none' : 'some';
}

function readDefinition(entries: Entries): Definition {
  const json = (name: string): RawJson | null => (entries.has(name) ? typedJson(name, entries.text(name)) : null);
  const audiences = { all: null, some: splitNames(entries.text('workspaces')), none: [OPERATOR_WORKSPACE] };
  const workspaces = audiences[entries.text('audience') as Audience];
  if (workspaces?.length === 0) throw new FieldError('workspaces', 'Name a workspace, or a prefix such as beta_*.');
  const shapes = { schema: json('schema'), example: json('example'), before: json('before') } as Partial<Definition>;
  return { description: entries.text('description'), ...shapes, workspaces, deprecated: entries.has('deprecated') };
}

/** The type as the API prints it. Nothing if there is none. */
export async function readStored(api: Hookline, name: string): Promise<string | undefined> {
  try {
    return await api.requestText('GET /event-types/{name}', { params: { name } });
  } catch (error) {
    if (statusOf(error) === 404) return undefined;
    throw error;
  }
}

const REFUSES = 'This schema would have refused';

/** Asks first if the type's latest events would break a new schema. Gives the type as it is then stored. */
export async function saveType(api: Hookline, name: string, entries: Entries): Promise<string> {
  const call = { params: { name }, body: readDefinition(entries) };
  const changes = entries.changes(readDefinition);
  // The counts change as events arrive, so an answer holds whatever they were.
  if (('schema' in changes || 'before' in changes) && !entries.text('confirmed').startsWith(REFUSES)) {
    const { checked, refused, examples } = await api.request('POST /event-types/{name}/check', call);
    const [first] = examples;
    if (first)
      entries.confirm(
        `${REFUSES} ${refused} of the type's latest ${checked} events, such as ${first.event_id} (${first.message}). From now on, such events would not be accepted.`,
        'Save anyway',
      );
  }
  return api.requestText('PUT /event-types/{name}', call);
}
