import { DESTINATION_TYPES, invalid, type DestinationFields, type DestinationSettings } from '@hookline/contract';
import { isIP } from 'node:net';
import { percentDecode } from '../guard.ts';
import { hostOf, schemeOf } from '../schemes.ts';
import { readAwsHost, roleMaySignFor } from './aws/hosts.ts';
import type { Means } from './destination.ts';

const KEY_FIELDS = ['access_key_id', 'secret_access_key'] as const;
const MAX_VIRTUAL_HOST_BYTES = 255;

/** A role and a key each replace the other. Those of another origin are not in `kept`. */
export function mergeSettings(
  kept: DestinationSettings | null,
  given: Partial<DestinationFields>,
): DestinationSettings {
  const { type = kept?.type, ...fields } = given;
  if (!type)
    throw invalid('destination.type', `required; add it, as one of ${Object.keys(DESTINATION_TYPES).join(', ')}`);
  const merged: DestinationSettings = { ...(kept?.type === type && kept), type };
  if (fields.role_arn) for (const name of KEY_FIELDS) delete merged[name];
  if (fields.access_key_id) for (const name of ['role_arn', 'secret_access_key'] as const) delete merged[name];
  const known = DESTINATION_TYPES[type].fields;
  for (const [name, value] of Object.entries(fields)) {
    const field = known.find((each) => each.name === name);
    if (!field && value) throw invalid(`destination.${name}`, `${type} has no such field; remove it`);
    if (!field || value === undefined) continue;
    if (value) merged[field.name] = field.options ? value.toLowerCase() : value;
    else delete merged[field.name];
  }
  const missing = known.find(({ name, required }) => required && !merged[name]);
  if (missing) throw invalid(`destination.${missing.name}`, `required for ${type}, and is missing; add it`);
  return merged;
}

/** Refuses a URL that its type, or a webhook, cannot have. */
export function checkDestinationUrl(url: URL, settings: DestinationSettings | null): void {
  const scheme = schemeOf(url);
  if (!settings) {
    const owner = Object.values(DESTINATION_TYPES).find((each) => each.url.schemes.includes(scheme));
    if (scheme.startsWith('http')) return;
    throw invalid('url', `expected https://, or for ${scheme}:// a destination of the type ${owner?.type}`);
  }
  const { type } = settings;
  const { schemes, example } = DESTINATION_TYPES[type].url;
  const segments = url.pathname.split('/').filter(Boolean).length;
  const awsHost = readAwsHost(type, url);
  const namesNoBucket = awsHost ? !awsHost.bucket : isIP(hostOf(url)) !== 0;
  const fits = {
    sqs: segments > 0,
    // The year would be taken for the bucket's name.
    s3: segments > 0 || !namesNoBucket,
    eventbridge: segments === 0,
    rabbitmq: percentDecode(url.pathname.slice(1)).length <= MAX_VIRTUAL_HOST_BYTES,
    kafka: segments === 0,
  }[type];
  if (!schemes.includes(scheme) || !fits) throw invalid('url', `for ${type}, expected a URL such as ${example}`);
  if (url.search || url.hash) throw invalid('url', `for ${type}, expected nothing from a ? or # on; remove that part`);
}

export const isAws = ({ type }: DestinationSettings): boolean =>
  DESTINATION_TYPES[type].fields.some(({ name }) => name === 'role_arn');

/** The region to sign for. AWS refuses any but the host's own. */
export function resolveRegion(
  url: URL,
  { type, region }: DestinationSettings,
  given: string | null | undefined,
): string {
  const named = readAwsHost(type, url)?.region;
  if (named && given && given !== named)
    throw invalid('destination.region', `the URL is in ${named}; correct one of the two`);
  const resolved = named ?? region;
  if (!resolved) throw invalid('destination.region', 'required, since the URL names none; add it, such as us-east-1');
  return resolved;
}

export function checkAwsCredentials(url: URL, settings: DestinationSettings, operators: Means['settings']): void {
  const missing = KEY_FIELDS.filter((name) => !settings[name]);
  if (!settings.role_arn) {
    if (missing.length === 0) return;
    const problem = "give access_key_id and secret_access_key, or role_arn; none is kept when the URL's origin changes";
    throw invalid(`destination.${missing[0]}`, problem);
  }
  if (missing.length < KEY_FIELDS.length)
    throw invalid('destination.role_arn', 'give a role or an access key, not both');
  if (!roleMaySignFor(settings.type, url, operators))
    throw invalid(
      'destination.role_arn',
      "a role signs only for AWS's own hosts; correct the URL, or use an access key",
    );
}
