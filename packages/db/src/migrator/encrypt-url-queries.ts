// Releases before 0.3.0 stored a URL's query in clear, and so any answer that repeated it, or repeated a password.
import { MASK } from '@hookline/contract';
import { hasEcho, maskEchoes, secretsOfRequest, tracesOf } from '@hookline/runtime';
import type { Keyring } from '../keyring.ts';
import type { MigrationSql } from './session.ts';

const BATCH = 500;

interface OldEndpoint {
  id: string;
  url: string;
  oauth2: string | null;
  basicAuth: string | null;
  headers: string | null;
}

interface OldAttempt {
  deliveryId: string;
  number: number;
  responseBody: Buffer | null;
  headers: string | null;
}

function withoutEchoes(headers: string, traces: string[]): string {
  const stored = JSON.parse(headers) as { response: Record<string, string> | null };
  const masked = Object.entries(stored.response ?? {}).map(([name, text]) => [
    name,
    hasEcho(text, traces) ? MASK : text,
  ]);
  return JSON.stringify({ ...stored, response: stored.response && (Object.fromEntries(masked) as object) });
}

/** Postgres picks the few attempts that hold a trace, so that the log need not pass through this process. */
async function maskLog(tx: MigrationSql, endpointId: string, traces: string[]): Promise<void> {
  await tx.rows(
    `DECLARE echoes NO SCROLL CURSOR FOR
     SELECT a.delivery_id, a.number, a.response_body, a.headers
     FROM deliveries d JOIN attempts a ON a.delivery_id = d.id
     WHERE d.endpoint_id = $1 AND EXISTS (
       SELECT FROM unnest($2::bytea[]) AS trace
       WHERE position(trace IN a.response_body) > 0 OR position(trace IN convert_to(a.headers, 'UTF8')) > 0
     )`,
    [endpointId, traces.map((trace) => Buffer.from(trace, 'latin1'))],
  );
  for (;;) {
    const rows = await tx.rows<OldAttempt>(`FETCH ${BATCH} FROM echoes`, []);
    if (rows.length === 0) break;
    await tx.rows(
      `UPDATE attempts a SET response_body = m.response_body, headers = m.headers
       FROM unnest($1::text[], $2::int[], $3::bytea[], $4::text[]) AS m (delivery_id, number, response_body, headers)
       WHERE a.delivery_id = m.delivery_id AND a.number = m.number`,
      [
        rows.map(({ deliveryId }) => deliveryId),
        rows.map(({ number }) => number),
        rows.map(({ responseBody }) => maskEchoes(responseBody, traces)),
        rows.map(({ headers }) => headers && withoutEchoes(headers, traces)),
      ],
    );
  }
  await tx.rows('CLOSE echoes', []);
}

function tracesOfEndpoint(keyring: Keyring, { id, url, basicAuth, headers }: OldEndpoint): string[] {
  const values = Object.values(JSON.parse(headers ? keyring.decrypt(headers, id) : '{}') as Record<string, string>);
  if (basicAuth) values.push(`Basic ${keyring.decrypt(basicAuth, id)}`);
  return tracesOf(...secretsOfRequest(url, values));
}

function withEncryptedTokenUrl(keyring: Keyring, id: string, oauth2: string): string {
  const settings = JSON.parse(oauth2) as { token_url: string };
  return JSON.stringify({ ...settings, token_url: keyring.encryptUrl(settings.token_url, id) });
}

export async function encryptUrlQueries(tx: MigrationSql, keyring: Keyring): Promise<void> {
  for (let after = ''; ;) {
    const page = await tx.rows<OldEndpoint>(
      `SELECT id, url, oauth2, basic_auth, headers FROM endpoints
       WHERE id > $1 AND disabled_reason IS DISTINCT FROM 'deleted'
         AND (url LIKE '%?%' OR oauth2 LIKE '%?%' OR basic_auth IS NOT NULL OR headers IS NOT NULL)
       ORDER BY id LIMIT ${BATCH}`,
      [after],
    );
    if (page.length === 0) return;
    for (const endpoint of page) {
      after = endpoint.id;
      const traces = tracesOfEndpoint(keyring, endpoint);
      if (traces.length > 0) await maskLog(tx, endpoint.id, traces);
    }
    await tx.rows(
      `UPDATE endpoints e SET url = c.url, oauth2 = c.oauth2
       FROM unnest($1::text[], $2::text[], $3::text[]) AS c (id, url, oauth2) WHERE e.id = c.id`,
      [
        page.map(({ id }) => id),
        page.map(({ id, url }) => keyring.encryptUrl(url, id)),
        page.map(({ id, oauth2 }) => oauth2 && withEncryptedTokenUrl(keyring, id, oauth2)),
      ],
    );
  }
}
