import { createPrivateKey, X509Certificate, type KeyObject } from 'node:crypto';
import { invalid } from '@hookline/contract';

const MAX_CERTIFICATES = 16;
/** Each handshake signs on the event loop, which all workspaces share, and a larger key holds it for too long. */
const RSA_BITS = { least: 2048, most: 4096 };
const MAX_KEY_CHARACTERS = 3600;
/** By type, or by curve for EC. OpenSSL loads other keys too, and they fail only later, in the handshake. */
const KEY_KINDS = new Set<string | undefined>(['rsa', 'rsa-pss', 'ed25519', 'prime256v1', 'secp384r1', 'secp521r1']);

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
export function readCertificates(field: string, text: string): X509Certificate[] {
  const blocks = readBlocks(field, text);
  const certificates = blocks.filter(({ label }) => label === 'CERTIFICATE');
  if (certificates.length === 0) throw wrongKind(field, 'CERTIFICATE', blocks);
  if (certificates.length > MAX_CERTIFICATES)
    throw invalid(field, `expected at most ${MAX_CERTIFICATES} certificates; leave out the public authorities`);
  return certificates.map((block, index) => {
    try {
      return new X509Certificate(toPem(block));
    } catch {
      throw invalid(field, `certificate ${index + 1} is damaged; copy it again from its file`);
    }
  });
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
  const kind = key.asymmetricKeyDetails?.namedCurve ?? key.asymmetricKeyType;
  if (!KEY_KINDS.has(kind))
    throw invalid(field, `${kind} keys are not supported; have the certificate issued for an RSA or P-256 key`);
  const bits = key.asymmetricKeyDetails?.modulusLength ?? RSA_BITS.least;
  if (bits < RSA_BITS.least || bits > RSA_BITS.most || block.base64.length > MAX_KEY_CHARACTERS)
    throw invalid(field, `expected an EC or Ed25519 key, or RSA of ${RSA_BITS.least} to ${RSA_BITS.most} bits`);
  return key;
}
