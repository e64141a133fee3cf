import type { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createSecureContext, DEFAULT_CIPHERS, type SecureContext } from 'node:tls';
import { LRUCache } from 'lru-cache';
import { readCertificates } from './pem.ts';

/** An endpoint's own client certificate and authorities, in PEM. */
export interface TlsIdentity {
  /** Connections and TLS sessions are shared under one name only. Other content must come with another name. */
  name: string;
  cert: string | undefined;
  key: string | undefined;
  ca: string | undefined;
}

/**
 * Public authorities certify no curve but NIST's, while an endpoint's or the operator's own may certify any. These
 * signatures keep the other curves out of a server's certificate, where they could crash Node (see
 * `describeFirstCertificate`).
 */
const SIGNATURES = [
  'ecdsa_secp256r1_sha256:ecdsa_secp384r1_sha384:ecdsa_secp521r1_sha512:ed25519:ed448',
  'rsa_pss_pss_sha256:rsa_pss_pss_sha384:rsa_pss_pss_sha512',
  'rsa_pss_rsae_sha256:rsa_pss_rsae_sha384:rsa_pss_rsae_sha512',
  'rsa_pkcs1_sha256:rsa_pkcs1_sha384:rsa_pkcs1_sha512',
].join(':');

/**
 * What every handshake offers. With TLS 1.2's DHE ciphers the server picks the group, and one of 10,000 bits stops the
 * loop for over half a second, in a step that cannot be interrupted. Browsers do not offer them either.
 */
export const OFFER = { sigalgs: SIGNATURES, ciphers: `${DEFAULT_CIPHERS}:!kDHE` };

/** Only a new connection needs a context, and one that has been dropped is made again. */
const contexts = new LRUCache<string, SecureContext>({ max: 500 });
let operatorsAuthorities: string | undefined;

/** Node has warned at start-up of a file that cannot be read, and goes on without it. */
function readOperatorsAuthorities(): string {
  try {
    return readFileSync(process.env.NODE_EXTRA_CA_CERTS ?? '', 'utf8');
  } catch {
    return '';
  }
}

/** TLS 1.2 wants each certificate to be followed by its issuer's, and some servers insist. The first stays first. */
function inIssuerOrder(pem: string): string {
  const rest = readCertificates('tls.client_cert', pem);
  const chain = rest.splice(0, 1);
  for (;;) {
    const at = rest.findIndex((issuer) => (chain.at(-1) as X509Certificate).checkIssued(issuer));
    if (at < 0) return [...chain, ...rest].join('');
    chain.push(...rest.splice(at, 1));
  }
}

/**
 * `ca` is trusted beside the public authorities, since a private receiver often has a public token server. Node's `ca`
 * option would replace them, and listing them again parses them all for every context. `addCACert`, which that option
 * calls, adds to a copy of the store instead. On Node 20 the copy lacks `NODE_EXTRA_CA_CERTS`.
 */
export function createIdentityContext({ cert, key, ca }: Omit<TlsIdentity, 'name'>): SecureContext {
  const options = { cert: cert && inIssuerOrder(cert), key, ...OFFER };
  if (ca === undefined) return createSecureContext(options);
  // A partial chain lets `ca` be an intermediate, or the server's own certificate.
  const secure = createSecureContext({ ...options, allowPartialTrustChain: true });
  operatorsAuthorities ??= readOperatorsAuthorities();
  (secure.context as { addCACert(pem: string): void }).addCACert(ca + operatorsAuthorities);
  return secure;
}

export function contextOf(identity: TlsIdentity): SecureContext {
  const context = contexts.get(identity.name) ?? createIdentityContext(identity);
  contexts.set(identity.name, context);
  return context;
}

const NEW_CONTEXT_MS = 15;

/** What `prepareContext` will take, without doing any of it. */
export const guessContextMs = ({ name }: TlsIdentity): number => (contexts.has(name) ? 0 : NEW_CONTEXT_MS);

/** Makes the identity's context ahead of its handshake, since that may take tens of milliseconds. */
export function prepareContext(identity: TlsIdentity): void {
  try {
    contextOf(identity);
  } catch {
    // The handshake will report what is wrong with the key.
  }
}
