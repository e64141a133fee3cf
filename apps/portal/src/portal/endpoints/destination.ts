import {
  DESTINATION_TYPES,
  type DestinationFields,
  type DestinationType,
  type DestinationTypeName,
} from '@hookline/contract';
import type { UseQueryResult } from '@tanstack/react-query';
import { useAnswer } from '../../api/queries.ts';
import type { Entries } from '../../components/entries.ts';

export const useDestinationTypes = (): UseQueryResult<{ data: DestinationType[] }> =>
  useAnswer('GET /destination-types', {});

/** Nothing for a webhook. A secret is never shown, so an empty one keeps what is stored. */
export function readDestination(entries: Entries): DestinationFields | undefined {
  if (!entries.has('destination.type')) return undefined;
  const type = entries.text('destination.type') as DestinationTypeName;
  const values = DESTINATION_TYPES[type].fields.map(({ name, secret }) => [
    name,
    entries.text(`destination.${name}`) || (secret ? undefined : null),
  ]);
  return { ...(Object.fromEntries(values) as object), type };
}
