// The large tables keep the ids of deliveries and events in 16 bytes, as `uuid`: 12 hex digits for the time, the 15
// random ones, and 5 for the count. Both forms sort alike. Statements pack and unpack by a value's type, so all other
// code sees the printed form only.

const PRINTED = /^[a-z]+_([0-9a-z]{9})([0-9a-f]{15})([0-9a-z]{4})$/;

const rebase = (digits: string, from: number, to: number, width: number): string =>
  parseInt(digits, from).toString(to).padStart(width, '0');

/** Null for a text that is no id, which then equals nothing. */
export function packId(id: string): string | null {
  const [, time, random, count] = PRINTED.exec(id) ?? [];
  if (!time || !random || !count) return null;
  const packed = rebase(time, 36, 16, 12) + random + rebase(count, 36, 16, 5);
  return packed.length === 32 ? packed : null;
}

/** The column `event_id` has the id of an event, and any other that of a delivery. */
export function unpackId(uuid: string, column: string): string {
  const hex = uuid.replaceAll('-', '');
  const tail = rebase(hex.slice(0, 12), 16, 36, 9) + hex.slice(12, 27) + rebase(hex.slice(27), 16, 36, 4);
  return `${column === 'event_id' ? 'evt' : 'dlv'}_${tail}`;
}
