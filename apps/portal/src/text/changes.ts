// An audit entry's `changes` in plain words, one line for each.
import type { AuditEntry } from '@hookline/contract';

type Fields = Record<string, unknown>;

const NAMES: Record<string, string> = {
  url: 'URL',
  events: 'Event types',
  oauth2: 'OAuth2',
  tls: 'TLS',
  endpoint_id: 'Endpoint',
  external_id: 'External ID',
  has_basic_auth: 'User and password',
  actor: 'For',
  erase: 'Erase payloads',
};

/** Their keys are the user's own, or a setting's, and each gets a line. */
const BY_KEY = ['policy', 'metadata', 'headers', 'oauth2', 'destination'];

function nameOf(field: string): string {
  return NAMES[field] ?? field.charAt(0).toUpperCase() + field.slice(1).replaceAll('_', ' ');
}

function valueText(value: unknown): string {
  if (value === null) return 'none';
  if (typeof value === 'boolean') return value ? 'yes' : 'no';
  if (typeof value === 'string') return value || 'empty';
  const isNames = Array.isArray(value) && value.every((item) => typeof item !== 'object');
  return isNames ? value.join(', ') || 'none' : JSON.stringify(value);
}

const isSame = (from: unknown, to: unknown): boolean => JSON.stringify(from) === JSON.stringify(to);

function lineOf(name: string, from: unknown = null, to: unknown = null): string {
  // What differs is masked.
  if (isSame(from, to)) return `${name}: a secret value was changed`;
  if (from === null) return `${name}: ${valueText(to)}`;
  return to === null ? `${name}: was ${valueText(from)}` : `${name}: from ${valueText(from)} to ${valueText(to)}`;
}

function linesOf(field: string, from: unknown, to: unknown, action: string): string[] {
  if (field === 'status' && to === 'disabled') return [action === 'disableEndpoint' ? 'Disabled' : 'Paused'];
  if (field === 'status' && to === 'enabled') return ['Enabled'];
  if (field === 'disabled_reason') return [to === 'gone' ? 'It answered 410 Gone' : 'It had failed for too long'];
  if (field === 'secret') return [from === null ? 'Own secret set' : 'Secret replaced'];
  if (!BY_KEY.includes(field) || isSame(from, to) || typeof (from ?? to) === 'string' || typeof to === 'string')
    return [lineOf(nameOf(field), from, to)];
  const [before, after] = [Object(from), Object(to)] as [Fields, Fields];
  return Object.keys({ ...before, ...after })
    .filter((key) => !isSame(before[key] ?? null, after[key] ?? null))
    .map((key) => lineOf(`${nameOf(field)} ${key}`, before[key], after[key]));
}

export function changeLines({ action, changes, fields }: AuditEntry): string[] {
  // An earlier release kept only the names.
  if (changes === null) return fields.length > 0 ? [`The request named: ${fields.join(', ')}`] : [];
  return Object.entries(changes)
    .filter(([field]) => field !== 'workspace_id')
    .flatMap(([field, { from, to }]) => linesOf(field, from, to, action));
}
