import { createPrivateKey, X509Certificate, type KeyObject } from 'node:crypto';
import { invalid } from '@hookline/contract';
import { forbidsServers } from './trust-settings.ts';

const MAX_CERTIFICATES = 16;
/** Each handshake signs on the event loop, which all workspaces share, and a larger key holds it for too long. */
const RSA_BITS = { least: 2048, most: 4096 };
const MAX_KEY_CHARACTERS = 3600;
/** By type, or by curve for EC. OpenSSL loads other keys too, which can then fail in the handshake. */
const KEY_KINDS = new Set<string | undefined>(['rsa', 'rsa-pss', 'ed25519', 'prime256v1', 'secp384r1', 'secp521r1']);
/** The hashes that TLS signs with, and its salt for each. An RSA-PSS key can demand another hash, or a longer salt. */
const PSS_SALT_BYTES: Record<string, number> = { sha256: 32, sha384: 48, sha512: 64 };

const CERTIFICATE_LABEL = /^(TRUSTED |X509 )?CERTIFICATE$/;
const UNPACK = 'unpack it with: openssl pkcs7 -print_certs -in bundle.p7b';
/** Whoever gives one of these counts on it, so it cannot be passed over. */
const UNUSABLE = new Map([
  ['PKCS7', UNPACK],
  ['CMS', UNPACK],
  ['X509 CRL', 'revocation lists are not checked, so leave it out'],
]);

interface Block {
  label: string;
  base64: string;
}

/** Takes any line ends: CRLF, spaces, none, or a written-out `\n`. Text around the blocks is passed over. */
function readBlocks(field: string, text: string): Block[] {
  const parts = text.replace(/\\+[rn]/g, '\n').split('-----BEGIN ');
  return parts.slice(1).map((part) => {
    const [, label, body] = /^([A-Z0-9 ]{1,40})-----(.*?)-----END \1-----/s.exec(part) ?? [];
    if (label === undefined || body === undefined)
      throw invalid(field, 'a -----BEGIN line has no matching -----END line; paste the whole file');
    return { label, base64: body.replace(/\s/g, '') };
  });
}

const toPem = ({ label, base64 }: Block): string =>
  `-----BEGIN ${label}-----\n${base64.replace(/.{1,64}/g, '$&\n')}-----END ${label}-----\n`;

function wrongKind(field: string, expected: string, [first]: Block[]): Error {
  return invalid(
    field,
    first
      ? `expected a ${expected}, and found a ${first.label}; give the file that has -----BEGIN ${expected}-----`
      : `expected PEM text that has -----BEGIN ${expected}-----; give the file's content, not its name, and convert a .p12, .pfx or .der file with openssl`,
  );
}

/** One or more. Other blocks are left out, so a key in the same file is never stored in clear. */
function certificateBlocks(field: string, text: string): Block[] {
  const blocks = readBlocks(field, text);
  const unusable = blocks.find(({ label }) => UNUSABLE.has(label))?.label;
  if (unusable) throw invalid(field, `has a ${unusable} block, which cannot be used; ${UNUSABLE.get(unusable)}`);
  const certificates = blocks.filter(({ label }) => CERTIFICATE_LABEL.test(label));
  if (certificates.length === 0) throw wrongKind(field, 'CERTIFICATE', blocks);
  if (certificates.length > MAX_CERTIFICATES)
    throw invalid(field, `expected at most ${MAX_CERTIFICATES} certificates; leave out the public authorities`);
  return certificates;
}

function toCertificate(field: string, block: Block, index: number): X509Certificate {
  try {
    return new X509Certificate(toPem(block));
  } catch {
    throw invalid(field, `certificate ${index + 1} is damaged; copy it again from its file`);
  }
}

export function readCertificates(field: string, text: string): X509Certificate[] {
  return certificateBlocks(field, text).map((block, index) => toCertificate(field, block, index));
}

/** Certificates that are to be trusted for servers. */
export function readAuthorities(field: string, text: string): X509Certificate[] {
  return certificateBlocks(field, text).map((block, index) => {
    const certificate = toCertificate(field, block, index);
    if (!forbidsServers(Buffer.from(block.base64, 'base64'))) return certificate;
    throw invalid(field, `certificate ${index + 1} is marked as not trusted for servers; leave it out`);
  });
}

function checkUsable(field: string, key: KeyObject, characters: number): void {
  const refusal = (cause: string): Error =>
    invalid(field, `${cause}; have the certificate issued for an RSA or P-256 key`);
  const {
    namedCurve,
    modulusLength: bits = RSA_BITS.least,
    hashAlgorithm,
    saltLength = 0,
  } = key.asymmetricKeyDetails ?? {};
  const kind = namedCurve ?? key.asymmetricKeyType;
  if (!KEY_KINDS.has(kind)) throw refusal(`${kind ?? 'such'} keys are not supported`);
  if (bits < RSA_BITS.least || bits > RSA_BITS.most || characters > MAX_KEY_CHARACTERS)
    throw refusal(`an RSA key must have ${RSA_BITS.least} to ${RSA_BITS.most} bits`);
  if (hashAlgorithm && saltLength > (PSS_SALT_BYTES[hashAlgorithm] ?? -1))
    throw refusal('this key is restricted to a hash or a salt that TLS does not use');
}

export function readPrivateKey(field: string, text: string): KeyObject {
  const blocks = readBlocks(field, text);
  const [block, another] = blocks.filter(({ label }) => label.endsWith('PRIVATE KEY'));
  if (!block) throw wrongKind(field, 'PRIVATE KEY', blocks);
  if (another) throw invalid(field, "holds several keys; give only the certificate's");
  if (block.label.startsWith('OPENSSH')) throw invalid(field, "is an SSH key; give the certificate's own key");
  if (block.label.startsWith('ENCRYPTED') || block.base64.startsWith('Proc-Type:'))
    throw invalid(field, 'has a passphrase; remove it with: openssl pkey -in key.pem -out plain-key.pem');
  let key: KeyObject;
  try {
    key = createPrivateKey(toPem(block));
  } catch {
    throw invalid(field, 'the key is damaged; copy it again from its file');
  }
  checkUsable(field, key, block.base64.length);
  return key;
}
