import type { Arguments } from '@hookline/client';
import type { Entries } from '../../components/entries.ts';
import { FieldError } from '../../text/faults.ts';
import { typedJson } from '../../text/json.ts';
import { splitNames } from '../../text/lists.ts';
import { readOAuth2, readOAuth2Changes, readTls } from './credentials.ts';
import { readDestination } from './destination.ts';

type Settings = Arguments<'POST /webhook-endpoints'>['body'];
export type Changes = NonNullable<Arguments<'PATCH /webhook-endpoints/{id}'>['body']>;

export function headerLines(headers: Record<string, string>): string {
  return Object.entries(headers)
    .map(([name, value]) => `${name}: ${value}`)
    .join('\n');
}

function parseHeaders(text: string): Record<string, string> {
  const headers = new Map<string, [string, string]>();
  for (const [index, line] of text.split('\n').entries()) {
    if (line.trim() === '') continue;
    const colon = line.indexOf(':');
    if (colon < 0) throw new FieldError('headers', `Line ${index + 1} has no colon. Write it as "Name: value".`);
    const name = line.slice(0, colon).trim();
    if (headers.has(name.toLowerCase()))
      throw new FieldError('headers', `The header ${name} is there twice. Keep one line for it.`);
    headers.set(name.toLowerCase(), [name, line.slice(colon + 1).trim()]);
  }
  return Object.fromEntries(headers.values());
}

function readEvents(entries: Entries): string[] {
  if (entries.text('listen') === 'all') return ['*'];
  const events = [...new Set([...entries.all('type'), ...splitNames(entries.text('events'))])];
  if (events.length === 0) throw new FieldError('events', 'Pick at least one type, or listen for all events.');
  return events;
}

/** What `EndpointFields` holds, as the API takes it. */
export function readSettings(entries: Entries): Settings {
  const filter: unknown = entries.has('filter') ? typedJson('filter', entries.text('filter')) : null;
  return {
    url: entries.text('url'),
    destination: readDestination(entries),
    description: entries.text('description') || null,
    events: readEvents(entries),
    max_concurrency: Number(entries.text('max_concurrency')) || undefined,
    rate_limit_per_second: Number(entries.text('rate_limit_per_second')) || null,
    ordered: entries.has('ordered'),
    filter: filter as Settings['filter'],
    alert_email: entries.text('alert_email') || null,
    oauth2: readOAuth2(entries),
    tls: readTls(entries),
    template: entries.has('template') ? typedJson('template', entries.text('template')) : null,
    headers: parseHeaders(entries.text('headers')),
  };
}

export function readChanges(entries: Entries): Changes {
  // The order of the ticked types changes when the catalogue arrives.
  const changes = entries.changes((each) => ({ ...readSettings(each), events: readEvents(each).toSorted() }));
  return {
    ...changes,
    ...('oauth2' in changes && { oauth2: readOAuth2Changes(entries) }),
    ...(entries.has('drop_basic_auth') && { has_basic_auth: false }),
  };
}
