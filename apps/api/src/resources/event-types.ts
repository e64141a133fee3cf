import { notFound, RawJson, sharedPatterns, typeName, validate, type EventType } from '@hookline/contract';
import { putEventType, removeEventType, type TypeDefinition } from '@hookline/core/catalogue';
import {
  isSeenBy,
  loadEventTypes,
  pageOfEventTypes,
  shapesBefore,
  type EventTypeRow,
  type Shape,
} from '@hookline/db/reads';
import type { Caller } from '../auth/caller.ts';
import { changesBetween } from '../field-changes.ts';
import type { Api, Call, Handlers } from '../handler.ts';
import { checkDepth } from '../http/body.ts';
import { readPage } from '../http/paging.ts';

function presentShape({ schema, example }: Shape): Pick<EventType, keyof Shape> {
  return { schema: schema && new RawJson(schema), example: example && new RawJson(example) };
}

function presentEventType(row: EventTypeRow, caller: Caller): EventType {
  const before = Object.entries(shapesBefore(row)).map(([date, shape]) => [date, presentShape(shape)] as const);
  return {
    name: row.name,
    description: row.description,
    ...presentShape(row),
    before: before.length > 0 ? Object.fromEntries(before) : null,
    // The list names other customers.
    ...(caller.kind === 'admin' && {
      workspaces: row.workspaces.length > 0 ? sharedPatterns(row.workspaces, caller.workspaces) : null,
    }),
    deprecated: row.deprecated,
    updated_at: row.updatedAt.toISOString(),
  };
}

function isShownTo(caller: Caller, row: EventTypeRow): boolean {
  if (caller.kind !== 'admin') return isSeenBy(row, caller.workspaceId);
  return row.workspaces.length === 0 || sharedPatterns(row.workspaces, caller.workspaces).length > 0;
}

/** For the audit log. */
async function typeBefore({
  context,
  caller,
  params: { name },
}: Pick<Call<'deleteEventType'>, 'context' | 'caller' | 'params'>): Promise<EventType | null> {
  const row = await context.readBefore(name, () => loadEventTypes.first(context.db, { names: [name] }));
  return row ? presentEventType(row, caller) : null;
}

type Definition = Pick<Call<'putEventType'>, 'params' | 'body' | 'rawFields'>;

function definitionOf({ params, body, rawFields }: Definition): TypeDefinition {
  function written(field: string): string | null {
    const member = rawFields.get(field);
    if (!member || member.text === 'null') return null;
    checkDepth(member, field);
    return member.text;
  }
  return {
    name: validate(typeName, params.name, 'name'),
    description: body.description,
    schema: written('schema'),
    example: written('example'),
    before: Object.keys(body.before ?? {}).length > 0 ? written('before') : null,
    workspaces: [...new Set(body.workspaces)],
    deprecated: body.deprecated ?? false,
  };
}

export function eventTypeHandlers({
  catalogue,
}: Api): Handlers<'putEventType' | 'checkEventType' | 'listEventTypes' | 'getEventType' | 'deleteEventType'> {
  return {
    async putEventType(call) {
      const before = await typeBefore(call);
      const stored = presentEventType(await putEventType(call.context, definitionOf(call)), call.caller);
      call.context.changed(changesBetween(before, stored));
      call.context.afterCommit(() => catalogue.forget());
      return stored;
    },

    checkEventType: (call) => catalogue.tryOut(call.context.db, definitionOf(call)),

    listEventTypes: ({ context, caller, workspaces, query }) =>
      readPage(query, {
        list: 'event-types',
        fetch: (page) =>
          pageOfEventTypes(context.db, {
            ...page,
            workspaces,
            seenBy: caller.kind === 'admin' ? undefined : caller.workspaceId,
          }),
        present: (row) => presentEventType(row, caller),
      }),

    async getEventType({ context, caller, params }) {
      const row = await loadEventTypes.first(context.db, { names: [params.name] });
      if (!row || !isShownTo(caller, row)) throw notFound('event type', params.name);
      return presentEventType(row, caller);
    },

    async deleteEventType({ context, caller, params }) {
      context.changed(changesBetween(await typeBefore({ context, caller, params }), null));
      await removeEventType(context, params.name);
      context.afterCommit(() => catalogue.forget());
    },
  };
}
