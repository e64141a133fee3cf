import { existsSync, readFileSync } from 'node:fs';
import { createSecureContext, rootCertificates, type ConnectionOptions, type SecureContext } from 'node:tls';

/** Where Debian and Alpine, Red Hat, SUSE and macOS keep them. Node 20 has no call that reads the system's. */
const BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/ssl/cert.pem',
];

const read = (path: string | undefined): string[] => (path && existsSync(path) ? [readFileSync(path, 'utf8')] : []);

let latest: { cert: ConnectionOptions['cert']; context: SecureContext } | undefined;

/**
 * Trusts what the system and Node trust. Parsing those certificates blocks for tens of milliseconds, so the context is
 * kept until the client's own certificate changes.
 */
export function trustSystemAuthorities({ cert, key }: ConnectionOptions): SecureContext {
  if (!latest || latest.cert !== cert) {
    const system = process.env.SSL_CERT_FILE ?? BUNDLES.find((path) => existsSync(path));
    const ca = [...rootCertificates, ...read(system), ...read(process.env.NODE_EXTRA_CA_CERTS)];
    latest = { cert, context: createSecureContext({ ca, cert, key }) };
  }
  return latest.context;
}
