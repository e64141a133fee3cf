import {
  ApiError,
  formatName,
  invalid,
  memberOf,
  notFound,
  RawJson,
  validate,
  versionOf,
  type FormatDefinition,
  type Member,
} from '@hookline/contract';
import { requireEndpoint } from '@hookline/core/endpoints';
import {
  offeredFormats,
  pageOfFormats,
  putFormat,
  readFormat,
  removeFormat,
  renderBody,
  tryOut,
} from '@hookline/core/formats';
import { dataAt, findEvent, type Payloads } from '@hookline/db/reads';
import { newId } from '@hookline/runtime';
import { BUILT_IN_FORMATS, compileFormat, type CompiledFormat, type EventFacts } from '@hookline/signing/formats';
import { changesBetween } from '../field-changes.ts';
import { verifiersFor } from '../guide/verifiers/index.ts';
import type { Api, Call, CallContext, Handlers } from '../handler.ts';
import { writtenField } from '../http/body.ts';
import { readPage } from '../http/paging.ts';
import { payloadsOf } from '../http/payloads.ts';
import { shownUrl } from './shown-url.ts';

function presentFormat({ definition: { name, ...fields }, body }: CompiledFormat): FormatDefinition {
  return { name, built_in: BUILT_IN_FORMATS.has(name), ...fields, body: new RawJson(body.text) };
}

async function eventToPreview({ context, workspace, body }: Call<'previewBody'>): Promise<EventFacts & Payloads> {
  if (body.event_id !== undefined) {
    const event = await findEvent(context.db, workspace.key, body.event_id);
    if (!event) throw notFound('event', body.event_id);
    if (!event.data) throw new ApiError('EVENT_ERASED', "This event's data has been erased. Choose another.");
    return { ...event, data: event.data };
  }
  const createdAt = context.clock.now();
  return { id: newId('evt', createdAt), type: body.type as string, createdAt, sequence: 1, ...payloadsOf(body, '') };
}

/** Nothing for an operator, who may read them all. */
async function namesOfferedTo(
  { auth }: Api,
  { context, caller, request }: Pick<Call<'getFormat'>, 'context' | 'caller' | 'request'>,
): Promise<string[] | undefined> {
  if (caller.kind === 'admin') return undefined;
  const { key, inForce } = await auth.workspaceOf(caller, request);
  return offeredFormats(context.db, key, inForce);
}

/** For the audit log. */
async function formatBefore(context: CallContext, name: string): Promise<FormatDefinition | null> {
  const format = await context.readBefore(name, () => readFormat(context.db, name));
  return format ? presentFormat(format) : null;
}

type Names =
  'putFormat' | 'checkFormat' | 'listFormats' | 'getFormat' | 'deleteFormat' | 'previewBody' | 'listVerifiers';

export const formatHandlers = (api: Api): Handlers<Names> => ({
  async putFormat({ context, params, body, rawFields }) {
    const name = validate(formatName, params.name, 'name');
    const before = await formatBefore(context, name);
    const stored = presentFormat(await putFormat(context, name, body, (rawFields.get('body') as Member).text));
    context.changed(changesBetween(before, stored));
    return stored;
  },

  async checkFormat({ context, params, body: { definition }, rawFields }) {
    const name = validate(formatName, params.name, 'name');
    if (!definition) return tryOut(context, (trial) => removeFormat(trial, name)).then(() => ({ format: null }));
    const { text } = memberOf((rawFields.get('definition') as Member).text, 'body') as Member;
    return { format: presentFormat(await tryOut(context, (trial) => putFormat(trial, name, definition, text))) };
  },

  async listFormats(call) {
    const only = await namesOfferedTo(api, call);
    return readPage(call.query, {
      list: 'formats',
      fetch: (page) => pageOfFormats(call.context.db, page, only),
      present: presentFormat,
    });
  },

  async getFormat(call) {
    const { context, params } = call;
    const isOffered = (await namesOfferedTo(api, call))?.includes(params.name) ?? true;
    const format = isOffered && (await readFormat(context.db, params.name));
    if (!format) throw notFound('format', params.name);
    return presentFormat(format);
  },

  async deleteFormat({ context, params }) {
    context.changed(changesBetween(await formatBefore(context, params.name), null));
    await removeFormat(context, params.name);
  },

  async previewBody(call) {
    const { context, caller, workspace, params, rawFields } = call;
    const endpoint = await requireEndpoint(context.db, workspace.key, params.id);
    const given = writtenField(rawFields, 'template');
    const template = given === undefined ? endpoint.template : given;
    const found = await eventToPreview(call);
    const event = { ...found, data: dataAt(found, versionOf(endpoint, workspace)), workspaceId: workspace.id };
    const body = await renderBody(context.db, { format: endpoint.format, template }, event);
    if (typeof body === 'string') return { body };
    // Whether a template of one's own fails tells of the payload's fields and their lengths.
    if (!caller.payloads) return { body: null };
    throw invalid('template', body.message);
  },

  async listVerifiers({ context, caller, workspace, params }) {
    const { id, url, brand, template, format: name } = await requireEndpoint(context.db, workspace.key, params.id);
    // A format cannot be deleted while an endpoint has it.
    const own = (await readFormat(context.db, name)) as CompiledFormat;
    const format = template === null ? own : compileFormat({ ...own.definition, body: JSON.parse(template) }, template);
    const verifiers = verifiersFor({ format, brand, url: shownUrl({ context, caller }, id, url) });
    return { data: verifiers.map(({ language, needs, code }) => ({ language, needs, code })) };
  },
});
