import {
  ApiError,
  DESTINATION_TYPES,
  invalid,
  originOf,
  type Destination,
  type DestinationSettings,
  type Policy,
  type UpdateEndpoint,
} from '@hookline/contract';
import type { EndpointRow, Keyring } from '@hookline/db';
import { checkAwsCredentials, checkDestinationUrl, isAws, mergeSettings, resolveRegion } from '@hookline/egress';
import type { Context } from '../context.ts';
import type { Target } from './url-and-headers.ts';

export type StoredDestination = Pick<EndpointRow, 'destination' | 'destinationSecret'>;
type Owned = StoredDestination & { id: string };

export const NO_DESTINATION: StoredDestination = { destination: null, destinationSecret: null };

const plainPartOf = ({ destination }: StoredDestination): DestinationSettings | null =>
  JSON.parse(destination ?? 'null') as DestinationSettings | null;

/** With its secrets. */
export function destinationOf(keyring: Keyring, endpoint: Owned): DestinationSettings | null {
  const plain = plainPartOf(endpoint);
  if (!plain || !endpoint.destinationSecret) return plain;
  return { ...plain, ...(JSON.parse(keyring.decrypt(endpoint.destinationSecret, endpoint.id)) as object) };
}

/** As a caller sees it: each of its type's fields but the secret ones. */
export function showDestination(endpoint: StoredDestination): Destination | null {
  const plain = plainPartOf(endpoint);
  if (!plain) return null;
  const fields = DESTINATION_TYPES[plain.type].fields.filter(({ secret }) => !secret);
  return {
    type: plain.type,
    ...Object.fromEntries(fields.map(({ name }) => [name, plain[name] ?? null])),
    ...(isAws(plain) && { has_access_key: endpoint.destinationSecret !== null }),
  };
}

function store(keyring: Keyring, id: string, settings: DestinationSettings): StoredDestination {
  const { type } = settings;
  const part = (secret: boolean): [string, unknown][] =>
    DESTINATION_TYPES[type].fields.flatMap((field) =>
      field.secret === secret && settings[field.name] ? [[field.name, settings[field.name]]] : [],
    );
  const secrets = part(true);
  return {
    destination: JSON.stringify({ type, ...Object.fromEntries(part(false)) }),
    destinationSecret: secrets.length > 0 ? keyring.encrypt(JSON.stringify(Object.fromEntries(secrets)), id) : null,
  };
}

/** Merges by field. As a URL's password does, credentials stay with one origin. */
export function resolveDestination(
  { keyring, settings: operators }: Context,
  before: Owned & { url: string },
  { target, policy }: { target: Target; policy: Policy },
  given: UpdateEndpoint['destination'],
): StoredDestination {
  const url = new URL(target.url);
  const plain = plainPartOf(before);
  const moved = originOf(url) !== originOf(new URL(before.url));
  if (plain && given === undefined && target.url === before.url && !(target.basicAuth && isAws(plain)))
    return { destination: before.destination, destinationSecret: before.destinationSecret };
  // A new key needs nothing of the old one, whose encryption key may be lost.
  const replacesKey = given === null || Boolean(given?.access_key_id || given?.role_arn);
  const kept = moved
    ? plain && { ...plain, role_arn: undefined }
    : replacesKey
      ? plain
      : destinationOf(keyring, before);
  const settings = given === undefined ? kept : given && mergeSettings(kept, given);
  checkDestinationUrl(url, settings);
  if (!settings) return NO_DESTINATION;

  const { type } = settings;
  if (!policy.destinations.includes(type) && (type !== plain?.type || target.url !== before.url)) {
    const fix = "Add it to destinations in the workspace's policy.";
    throw new ApiError('FORBIDDEN', `destination.type: this workspace may not use ${type}.`, 'destination.type', fix);
  }
  if (isAws(settings)) {
    if (target.basicAuth) throw invalid('url', `${type} takes no user and password; give an access key in destination`);
    settings.region = resolveRegion(url, settings, given?.region);
    if (given) checkAwsCredentials(url, settings, operators);
  }
  return store(keyring, before.id, settings);
}
