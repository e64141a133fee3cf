import type { IncomingHttpHeaders } from 'node:http';
import { print, printJson } from '../terminal/print.ts';
import type { Reply } from './forward.ts';

export interface Heard {
  eventId?: string;
  eventType?: string;
  deliveryId?: string;
  headers: IncomingHttpHeaders;
  body: string;
  /** What became of it, in a few words. */
  result: string;
}

export function show(heard: Heard, reply: Reply | undefined, json?: boolean): void {
  const { body, headers, eventId, eventType: type, deliveryId } = heard;
  const at = new Date().toISOString();
  if (json) {
    const ids = { event_id: eventId ?? null, delivery_id: deliveryId ?? null };
    return printJson({ received_at: at, type: type ?? null, ...ids, status: reply?.status ?? null, headers, body });
  }
  const remark = reply?.remark ? ` (${reply.remark})` : '';
  print(`${at}  ${type ?? '-'}  ${deliveryId ?? eventId ?? '-'}  ${heard.result}${remark}`);
  for (const line of body.split(/\r?\n/)) print(`  ${line.replaceAll('\t', '  ')}`);
}
