import type { Endpoint } from '@hookline/client';
import { MASK, toJson } from '@hookline/contract';
import { exactField, type Exact } from '../../api/exact.ts';
import type { Entries } from '../../components/entries.ts';
import { inWords } from '../../text/lists.ts';
import { readChanges, readSettings, type Changes } from './endpoint-settings.ts';

/** Settings of many parts that are saved whole, so that changing one part would undo what someone else did to another. */
const SAVED_WHOLE = [
  ['url', 'the URL'],
  ['destination', 'the destination'],
  ['events', 'the event types'],
  ['filter', 'the filter'],
  ['headers', 'the custom headers'],
  ['template', 'the template'],
] as const;

export interface History {
  /** As the form showed it at first. */
  opened: Exact<Endpoint>;
  latest: Exact<Endpoint>;
  /** What this form has sent before. One of these may have been saved, though no answer came. */
  sent: Changes[];
}

export interface SavePlan {
  body: Changes;
  /** What the reader must agree to first, in sentences. */
  replaced?: string;
  removed?: string;
}

/** `origin` would be "null" for any scheme but the web's. What is no URL is the API's to refuse. */
function isSameServer(first: string, second: string): boolean {
  if (!URL.canParse(first) || !URL.canParse(second)) return true;
  const [a, b] = [new URL(first), new URL(second)];
  return a.protocol === b.protocol && a.host === b.host;
}

const clientOf = (oauth2: Changes['oauth2']): string => toJson([oauth2?.token_url ?? null, oauth2?.client_id ?? null]);

/** The part of a setting that reads the same in a request and in an answer. */
function likeness(name: string, value: unknown): string {
  if (name === 'headers') return toJson(Object.keys(value ?? {}));
  if (name === 'url' && URL.canParse(value as string))
    return Object.assign(new URL(value as string), { username: '', password: '' }).href;
  return JSON.stringify(JSON.parse(toJson({ value })));
}

function clashesOf(body: Changes, { opened, latest, sent }: History): string[] {
  const isTheirs = (name: (typeof SAVED_WHOLE)[number][0]): boolean =>
    exactField(latest, name) !== exactField(opened, name) &&
    !sent.some((own) => name in own && likeness(name, own[name]) === likeness(name, latest[name]));
  const clashes: string[] = SAVED_WHOLE.filter(([name]) => name in body && isTheirs(name)).map(([, words]) => words);
  const known = [opened.oauth2, ...sent.map((own) => own.oauth2 && { ...opened.oauth2, ...own.oauth2 })];
  const isClientTheirs = !known.some((each) => each !== undefined && clientOf(each) === clientOf(latest.oauth2));
  return 'oauth2' in body && isClientTheirs ? [...clashes, 'the OAuth2 settings'] : clashes;
}

/** The API keeps no credential for another server, so those that were typed again are sent whole, and the others named. */
function planMove(entries: Entries, changes: Changes, latest: Endpoint): { body: Changes; lost: string[] } {
  const { url, destination, oauth2, headers, tls } = readSettings(entries);
  const typed = Object.entries(headers ?? {}).filter(([, value]) => value !== MASK);
  const isTyped = (name: string): boolean => typed.some(([other]) => other.toLowerCase() === name.toLowerCase());
  const keepsPassword = new URL(url).username + new URL(url).password !== '' || changes.has_basic_auth === false;
  const lost = [
    latest.has_basic_auth && !keepsPassword && "the URL's user and password",
    ...Object.keys(latest.headers).map((name) => !isTyped(name) && `the header ${name}`),
    latest.oauth2 && !oauth2?.client_secret && changes.oauth2 !== null && 'the OAuth2 settings',
    latest.tls?.expires_at && tls?.client_cert === undefined && 'the client certificate',
  ];
  const body = {
    ...changes,
    // A queue is of no use without its key, so the API asks for that again.
    destination,
    oauth2: oauth2?.client_secret ? oauth2 : undefined,
    headers: typed.length > 0 ? Object.fromEntries(typed) : undefined,
  };
  return { body, lost: lost.filter((each) => typeof each === 'string') };
}

/** A certificate field that is empty again takes back what an unanswered save may have added. */
function withdrawnCertificates(entries: Entries, { opened }: History): Changes['tls'] {
  const changed = entries.changes((each) => ({ cert: each.text('tls.client_cert'), ca: each.text('tls.ca') }));
  return {
    ...(changed.cert === '' && !opened.tls?.expires_at && { client_cert: null, client_key: null }),
    ...(changed.ca === '' && !opened.tls?.authorities.length && { ca: null }),
  };
}

/** What saving the edit form sends, and what else that would do to the endpoint as it is now. */
export function planSave(entries: Entries, history: History): SavePlan {
  const { opened, latest } = history;
  const changes = readChanges(entries);
  if ('tls' in changes) changes.tls = { ...withdrawnCertificates(entries, history), ...changes.tls };
  const clashes = clashesOf(changes, history);
  // Settings for one OAuth2 client must not be mixed with those for another.
  if (clashes.includes('the OAuth2 settings') && changes.oauth2) {
    const whole = readSettings(entries).oauth2;
    changes.oauth2 = whole && { ...whole, client_secret: whole.client_secret || undefined };
  }
  const hasCredentials = Boolean(
    changes.oauth2?.client_secret ??
    changes.tls?.client_key ??
    changes.destination?.secret_access_key ??
    changes.headers,
  );
  const sentences = [
    clashes.length > 0 &&
      `Since you opened this form, a change was saved to ${inWords(clashes)}. Yours would replace it.`,
    hasCredentials &&
      changes.url === undefined &&
      !isSameServer(opened.url, latest.url) &&
      `The URL has been changed to ${latest.url}, so the credentials that you typed would be used there.`,
  ];
  const replaced = sentences.filter(Boolean).join(' ') || undefined;
  if (changes.url === undefined || isSameServer(changes.url, latest.url)) return { body: changes, replaced };

  const { body, lost } = planMove(entries, changes, latest);
  const removed = `Credentials stay with one scheme, host and port, so this URL removes ${inWords(lost)}. To keep them, type them in again.`;
  return { body, replaced, removed: lost.length > 0 ? removed : undefined };
}
