import type { EventType } from '@hookline/client';
import { matchesType } from '@hookline/contract';
import { inWords } from '../../text/lists.ts';

/** A mistyped type would simply never arrive. Without a catalogue, there is nothing to hold it against. */
export function warnOfUnknownTypes(patterns: string[], catalogue: Pick<EventType, 'name'>[] = []): string | undefined {
  const unknown = patterns.filter((pattern) => !catalogue.some(({ name }) => matchesType([pattern], name)));
  if (catalogue.length === 0 || unknown.length === 0) return undefined;
  return `The list of event types has nothing for ${inWords(unknown)}, so no such event may ever come. Check the spelling.`;
}
