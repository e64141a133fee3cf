// Postgres compresses only rows of over 2 KB, and most events and attempts are smaller. So those are deflated here.
import { deflateRawSync, inflateRawSync } from 'node:zlib';

/** A smaller one gains next to nothing. Postgres sees to a larger one, without holding up our event loop. */
const DEFLATED_BYTES = { least: 200, most: 4096 };
/** Setting up zlib's usual tables would take longer than the work itself. */
const SMALL = { windowBits: 12, memLevel: 4, chunkSize: 2048 };

/** An event's data as it is stored. */
export interface StoredPayload {
  /** Null once erased. */
  data: Buffer | null;
  /** Set if `data` is deflated. */
  inflatedBytes: number | null;
}

/** SQL: the size of the payloads in a row of `events`, which is known without reading them. */
export const PAYLOAD_BYTES =
  '(coalesce(inflated_bytes, octet_length(data), 0) + coalesce(octet_length(data_before), 0))';

export function storePayload(data: Buffer): StoredPayload {
  const isWorthIt = data.length >= DEFLATED_BYTES.least && data.length <= DEFLATED_BYTES.most;
  return isWorthIt ? { data: deflateRawSync(data, SMALL), inflatedBytes: data.length } : { data, inflatedBytes: null };
}

/** Gives the row, whose `data` is then the bytes that were published. */
export function withPayload<Row extends StoredPayload>(row: Row): Row {
  if (row.data && row.inflatedBytes !== null)
    row.data = inflateRawSync(row.data, { windowBits: SMALL.windowBits, chunkSize: row.inflatedBytes + 1 });
  row.inflatedBytes = null;
  return row;
}

/** What most attempts' headers have in common. Stored rows depend on it, so it can never be changed. */
const dictionary = Buffer.from(
  '"server":"nginx","cloudflare","cf-ray":"","x-request-id":"","cache-control":"no-cache","vary":"Accept-Encoding",' +
    '"strict-transport-security":"max-age=31536000; includeSubDomains","content-type":"text/html; charset=utf-8",' +
    '"webhook-id":"evt_","webhook-timestamp":"","webhook-signature":"v1,","authorization":"********",' +
    '{"request":{"hookline-signature":"t=,v1=","hookline-event-id":"evt_","hookline-event-type":"",' +
    '"hookline-delivery-id":"dlv_","hookline-attempt":"","content-type":"application/json",' +
    '"user-agent":"Hookline-Webhooks/1.0","content-length":"","host":""},"signatures":["hookline-signature"],' +
    '"response":{"date":" GMT","connection":"keep-alive","keep-alive":"timeout=5","transfer-encoding":"chunked"},' +
    '"truncated":false}',
);

export const storeHeaders = (headers: object): Buffer =>
  deflateRawSync(JSON.stringify(headers), { ...SMALL, dictionary });

export const readHeaders = (stored: Buffer): unknown => JSON.parse(inflateRawSync(stored, { dictionary }).toString());
