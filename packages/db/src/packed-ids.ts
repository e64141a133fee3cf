// The large tables keep the ids of deliveries and events in 16 bytes, as `uuid`: 12 hex digits for the time, the 15
// random ones, and 5 for the count. Both forms sort alike. Statements pack and unpack by a value's type, so all other
// code sees the printed form only.

const PRINTED = /^[a-z]+_([0-9a-z]{9})([0-9a-f]{15})([0-9a-z]{4})$/;

/** Ids of one moment share their time, and converting a number beyond 32 bits is slow. */
function rebasing(from: number, to: number, width: number): (digits: string) => string {
  let [lastDigits, lastResult] = ['', ''];
  return (digits) => {
    if (digits !== lastDigits)
      [lastDigits, lastResult] = [digits, parseInt(digits, from).toString(to).padStart(width, '0')];
    return lastResult;
  };
}

const [packTime, packCount] = [rebasing(36, 16, 12), rebasing(36, 16, 5)];
const [unpackTime, unpackCount] = [rebasing(16, 36, 9), rebasing(16, 36, 4)];

/** Null for a text that is no id, which then equals nothing. */
export function packId(id: string): string | null {
  const [, time, random, count] = PRINTED.exec(id) ?? [];
  if (!time || !random || !count) return null;
  const packed = packTime(time) + random + packCount(count);
  return packed.length === 32 ? packed : null;
}

/** The column `event_id` has the id of an event, and any other that of a delivery. */
export function unpackId(uuid: string, column: string): string {
  const hex = uuid.replaceAll('-', '');
  const tail = unpackTime(hex.slice(0, 12)) + hex.slice(12, 27) + unpackCount(hex.slice(27));
  return `${column === 'event_id' ? 'evt' : 'dlv'}_${tail}`;
}
