import { notFound, RawJson, typeName, validate, type EventType } from '@hookline/contract';
import { putEventType, removeEventType } from '@hookline/core/catalogue';
import { loadEventTypes, pageOfEventTypes, type EventTypeRow } from '@hookline/db/reads';
import type { Api, Handlers } from '../handler.ts';
import { checkDepth } from '../http/body.ts';
import { readPage } from '../http/paging.ts';

function presentEventType({ name, description, schema, example, updatedAt }: EventTypeRow): EventType {
  return {
    name,
    description,
    schema: schema && new RawJson(schema),
    example: example && new RawJson(example),
    updated_at: updatedAt.toISOString(),
  };
}

export function eventTypeHandlers({
  catalogue,
}: Api): Handlers<'putEventType' | 'listEventTypes' | 'getEventType' | 'deleteEventType'> {
  return {
    async putEventType({ context, params, body, rawFields }) {
      const name = validate(typeName, params.name, 'name');
      const [schema = null, example = null] = ['schema', 'example'].map((field) => {
        const member = rawFields.get(field);
        if (!member || member.text === 'null') return null;
        checkDepth(member, field);
        return member.text;
      });
      const row = await putEventType(context, { name, description: body.description, schema, example });
      context.afterCommit(() => catalogue.forget());
      return presentEventType(row);
    },

    listEventTypes: ({ context, query }) =>
      readPage(query, {
        list: 'event-types',
        fetch: (page) => pageOfEventTypes(context.db, page),
        present: presentEventType,
      }),

    async getEventType({ context, params }) {
      const row = await loadEventTypes.first(context.db, { names: [params.name] });
      if (!row) throw notFound('event type', params.name);
      return presentEventType(row);
    },

    async deleteEventType({ context, params }) {
      await removeEventType(context, params.name);
      context.afterCommit(() => catalogue.forget());
    },
  };
}
