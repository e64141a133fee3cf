// The entries of an event's `data_before` are stored in one column, earliest first. Each is its date, its length and its
// bytes, so a reader finds its own without scanning any JSON. An event without entries has null there.
import { dateForVersion } from '@hookline/contract';

/** An event's data in all its shapes. */
export interface Payloads {
  data: Buffer;
  dataBefore: Buffer | null;
}

const DATE_BYTES = 10;
const HEAD_BYTES = DATE_BYTES + 4;

export function packEntries(entries: [date: string, data: Buffer][]): Buffer | null {
  if (entries.length === 0) return null;
  const parts = entries
    .toSorted(([a], [b]) => a.localeCompare(b))
    .flatMap(([date, data]) => {
      const head = Buffer.alloc(HEAD_BYTES);
      head.writeUInt32BE(data.length, head.write(date));
      return [head, data];
    });
  return Buffer.concat(parts);
}

/** By date, earliest first. */
export function entriesOf(packed: Buffer | null): Map<string, Buffer> {
  const entries = new Map<string, Buffer>();
  for (let at = 0; packed && at < packed.length;) {
    const end = at + HEAD_BYTES + packed.readUInt32BE(at + DATE_BYTES);
    entries.set(packed.toString('latin1', at, at + DATE_BYTES), packed.subarray(at + HEAD_BYTES, end));
    at = end;
  }
  return entries;
}

/** What a reader of that payload version gets as `data`. */
export function dataAt({ data, dataBefore }: Payloads, version: string): Buffer {
  if (dataBefore === null) return data;
  const entries = entriesOf(dataBefore);
  const date = dateForVersion(entries.keys(), version);
  return date === undefined ? data : (entries.get(date) as Buffer);
}
