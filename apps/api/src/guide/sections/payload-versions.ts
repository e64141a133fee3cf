import { shapesBefore } from '@hookline/db/reads';
import { code, table, type Section } from '../markdown.ts';
import type { Reader } from '../reader.ts';

/** Only once a type has changed its shape. */
export function payloadVersions({ types, payloadVersion }: Reader): Section | undefined {
  const changed = new Map<string, string[]>();
  for (const type of types)
    for (const date of Object.keys(shapesBefore(type)))
      changed.set(date, [...(changed.get(date) ?? []), code(type.name)]);
  if (changed.size === 0) return undefined;
  const rows = [...changed.keys()]
    .toSorted()
    .map((date) => [
      code(date),
      changed.get(date)?.join(', ') ?? '',
      date > payloadVersion ? 'the earlier shape' : 'the new shape',
    ]);
  return {
    title: 'Payload versions',
    blocks: [
      `When the data of a type changes its shape, you keep the shape that you know until you choose to move. Your payload version is a date, at first the day on which your account was made, and \`GET /me\` shows it. This guide shows the shapes of the version ${code(payloadVersion)}.`,
      table(['Version', 'Changes', 'This guide shows'], rows),
      'To try a newer version, read the feed with `?payload_version=`. To move an endpoint, set its `payload_version` in your webhook settings or by `PATCH`. A version cannot lie in the future.',
    ],
  };
}
