import { ApiError, LIMITS } from '@hookline/contract';
import { packEntries, type Payloads } from '@hookline/db/reads';
import { checkDepth, type Payload } from './body.ts';

interface Parsed {
  data?: unknown;
  data_before?: Record<string, unknown> | null;
}

function checkSize(bytes: number, field: string, counted: string): void {
  if (bytes <= LIMITS.dataBytes) return;
  throw new ApiError(
    'PAYLOAD_TOO_LARGE',
    `${field}: ${bytes} bytes${counted}; ${LIMITS.dataBytes} (1 MiB) are allowed. Send a link to what is large.`,
    field,
  );
}

/** The data of an event in a parsed body, if it keeps to the limits. `prefix` starts a message about it. */
export function payloadsOf(event: Parsed, prefix: string): Payloads {
  const data = event.data as Payload;
  checkSize(data.bytes.length, `${prefix}data`, '');
  checkDepth(data, `${prefix}data`);
  if (!event.data_before) return { data: data.bytes, dataBefore: null };
  const entries = Object.entries(event.data_before as Record<string, Payload>);
  const bytes = entries.reduce((sum, [, entry]) => sum + entry.bytes.length, data.bytes.length);
  checkSize(bytes, `${prefix}data_before`, ' together with data');
  for (const [date, entry] of entries) checkDepth(entry, `${prefix}data_before.${date}`);
  return { data: data.bytes, dataBefore: packEntries(entries.map(([date, entry]) => [date, entry.bytes])) };
}
