import type { X509Certificate } from 'node:crypto';
import { invalid, type TlsFields, type TlsSummary } from '@hookline/contract';
import type { EndpointRow, Keyring } from '@hookline/db';
import { createIdentityContext, readAuthorities, readCertificates, readPrivateKey } from '@hookline/egress';

export type StoredTls = Pick<EndpointRow, 'tls' | 'clientKey'>;

type Summary = TlsSummary['authorities'][number];

/** The summaries are stored too, so that a list of endpoints parses no certificate. */
interface Certificates {
  pem: string;
  summaries: Summary[];
}

export interface TlsSettings {
  /** The client certificate comes first. */
  chain?: Certificates;
  ca?: Certificates;
}

const [CERT, KEY] = ['tls.client_cert', 'tls.client_key'];
/** This identifier, in DER, is found in a certificate that spells out its curve. RFC 5480 forbids that, and servers refuse it. */
const PRIME_FIELD = Buffer.from('06072a8648ce3d0101', 'hex');

export const tlsOf = ({ tls }: Pick<EndpointRow, 'tls'>): TlsSettings => JSON.parse(tls ?? '{}') as TlsSettings;

export function summariseTls(endpoint: Pick<EndpointRow, 'tls'>): TlsSummary | null {
  if (endpoint.tls === null) return null;
  const { chain, ca } = tlsOf(endpoint);
  return { subject: null, expires_at: null, ...chain?.summaries[0], authorities: ca?.summaries ?? [] };
}

function toCertificates(field: string, certificates: X509Certificate[]): Certificates {
  const summaries = certificates.map(({ subject, validTo }) => {
    const expiry = new Date(validTo);
    if (Number.isNaN(expiry.getTime()))
      throw invalid(field, 'a certificate has no readable expiry; have it issued anew');
    // Node gives no subject for a certificate that has only alternative names.
    return { subject: (subject as string | undefined)?.replaceAll('\n', ', ') ?? '', expires_at: expiry.toISOString() };
  });
  return { pem: certificates.join(''), summaries };
}

/** The chain may come in any order: the client certificate is the one that the key fits. */
function readPair(certText: string, keyText: string, now: Date): { chain: Certificates; key: string } {
  const certificates = readCertificates(CERT, certText);
  const privateKey = readPrivateKey(KEY, keyText);
  const own = certificates.find((certificate) => certificate.checkPrivateKey(privateKey));
  if (!own)
    throw invalid(KEY, `does not fit ${CERT}; send the certificate together with the key that it was issued for`);
  if (own.raw.includes(PRIME_FIELD))
    throw invalid(
      CERT,
      'has explicit curve parameters; convert the key with "openssl ec -param_enc named_curve", and have the certificate issued again',
    );
  const chain = toCertificates(CERT, [own, ...certificates.filter((other) => other !== own)]);
  if (new Date(own.validTo) < now) throw invalid(CERT, `expired at ${chain.summaries[0]?.expires_at}; have it renewed`);
  const key = privateKey.export({ type: 'pkcs8', format: 'pem' }).toString();
  try {
    createIdentityContext({ cert: chain.pem, key, ca: undefined });
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw invalid(CERT, `cannot be used for TLS (${code}); have it issued with SHA-256 and an RSA or P-256 key`);
  }
  return { chain, key };
}

const store = (settings: TlsSettings, clientKey: string | null): StoredTls => ({
  tls: settings.chain || settings.ca ? JSON.stringify(settings) : null,
  clientKey,
});

export const withoutClientCertificate = (stored: StoredTls): StoredTls => store({ ca: tlsOf(stored).ca }, null);

/** Merges by field, so a renewed certificate can come without its unchanged key. */
export function resolveTls(
  keyring: Keyring,
  id: string,
  kept: StoredTls,
  given: TlsFields | null | undefined,
  now: Date,
): StoredTls {
  if (given === undefined) return { tls: kept.tls, clientKey: kept.clientKey };
  if (given === null) return store({}, null);
  const { chain, ca: keptCa } = tlsOf(kept);
  const givenCa = given.ca ? toCertificates('tls.ca', readAuthorities('tls.ca', given.ca)) : undefined;
  const ca = given.ca === undefined ? keptCa : givenCa;
  if (!given.client_cert && !given.client_key) {
    const removed = given.client_cert === null || given.client_key === null;
    return removed ? store({ ca }, null) : store({ chain, ca }, kept.clientKey);
  }
  const cert = given.client_cert === undefined ? chain?.pem : given.client_cert;
  const key = given.client_key === undefined ? kept.clientKey && keyring.decrypt(kept.clientKey, id) : given.client_key;
  if (!cert) throw invalid(CERT, `required beside ${KEY}`);
  if (!key) throw invalid(KEY, `required beside ${CERT}; if one file holds both, give it in both fields`);
  const pair = readPair(cert, key, now);
  return store({ chain: pair.chain, ca }, keyring.encrypt(pair.key, id));
}
