import type { Sql } from '@hookline/db';
import { inSlices, type Sliced } from '@hookline/runtime';
import { RenderError, Template, type EventFacts } from '@hookline/signing/formats';
import { checked, readFormat } from './find-format.ts';

/** The body that an endpoint with these settings would get now, or why it would get none. */
export async function renderBody(
  sql: Sql,
  settings: { format: string; template: string | null },
  event: EventFacts & { workspaceId: string },
): Promise<string | RenderError> {
  const format = await readFormat(sql, settings.format);
  if (!format) return new RenderError(`There is no format ${settings.format} any more.`);
  const { body, definition } = format;
  const { template: text } = settings;

  function* render(): Sliced<string | RenderError> {
    const template = text === null ? body : checked(() => new Template(text, 'template'));
    yield;
    try {
      return (yield* template.renderSliced(event, definition.content_type)).toString();
    } catch (error) {
      if (error instanceof RenderError) return error;
      throw error;
    }
  }
  return inSlices(event.workspaceId, render());
}
