import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { temporaryFolder } from './servers.ts';

export const onCurve = (name) => `ec -pkeyopt ec_paramgen_curve:${name}`;

export const openssl = (args, input = undefined, paths = []) =>
  execFileSync('openssl', [...args.split(' '), ...paths], { input, encoding: 'utf8', stdio: 'pipe' });

/** A certificate for loopback, self-signed unless it has an `issuer`. Each can `issue` others. */
export function makeAuthority(
  name,
  { issuer = undefined, keyType = onCurve('P-256'), days = 36_500, extension = 'subjectAltName=IP:127.0.0.1' } = {},
) {
  const folder = temporaryFolder();
  const [path, keyPath] = [join(folder, 'cert.pem'), join(folder, 'key.pem')];
  const signer = issuer ? ['-CA', issuer.path, '-CAkey', issuer.keyPath] : [];
  const names = `-subj /O=Test/CN=${name} -addext ${extension}`;
  openssl(`req -x509 -newkey ${keyType} -nodes -days ${days} ${names}`, undefined, [
    '-out',
    path,
    '-keyout',
    keyPath,
    ...signer,
  ]);
  const [cert, key] = [readFileSync(path, 'utf8'), readFileSync(keyPath, 'utf8')];
  return {
    path,
    keyPath,
    cert,
    key,
    /** As an endpoint's `tls` takes them. */
    fields: { client_cert: cert, client_key: key },
    issue: (child, options = {}) => makeAuthority(child, { ...options, issuer: { path, keyPath } }),
  };
}
