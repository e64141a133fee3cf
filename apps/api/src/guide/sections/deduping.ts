import { headerName, namesOf, placeOf } from '@hookline/signing/formats';
import { code, type Section } from '../markdown.ts';
import type { Reader } from '../reader.ts';
import { headerOf } from '../verifiers/recipe.ts';

interface Found {
  where: string;
  isSigned: boolean;
}

function find({ format, policy }: Reader, name: string): Found | undefined {
  const place = placeOf(format, name);
  if (place?.path.length) return { where: `the body's ${code(place.path.join('.'))}`, isSigned: true };
  const header = headerOf(format, name);
  if (!header) return undefined;
  const where = `${header.value.length > 1 ? `${code(name)} in ` : ''}the header ${code(headerName(header, policy.brand))}`;
  return { where, isSigned: namesOf(format.signed).includes(name) };
}

function advice(reader: Reader): string {
  const guard = "guard each side effect with an id from the event's data, such as a payment's";
  const ofEvent = ['id', 'idempotency_key'].flatMap((name) => find(reader, name) ?? []);
  const best = ofEvent.find(({ isSigned }) => isSigned) ?? ofEvent[0];
  if (best)
    return `Every repeat has the same value in ${best.where}, so dedupe on that.${best.isSigned ? '' : ` That header is not signed, so also ${guard}.`}`;
  const ofDelivery = find(reader, 'delivery_id');
  if (!ofDelivery) return `A request has no id of its own, so ${guard}.`;
  return `A retry has the same value in ${ofDelivery.where}, so dedupe on that. An event that is sent anew, as by a recovery, has a new value there, so also ${guard}.`;
}

export function deduping(reader: Reader): Section {
  const order = ['sequence', 'created_at', 'created'].flatMap((name) => find(reader, name) ?? [])[0];
  return {
    title: 'Dedupe',
    blocks: [
      `An event can arrive more than once, for instance when your answer is lost on its way back. ${advice(reader)}`,
      'Put the id in a unique column, in the same transaction as the work, and answer a repeat with a 2xx.',
      `Events can also arrive out of order.${order ? ` To tell which is the later one, compare ${order.where}.` : ''} With \`"ordered": true\` on your endpoint, events that we have given the same ordering key are sent one at a time.`,
    ],
  };
}
