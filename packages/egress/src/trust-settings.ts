// A TRUSTED CERTIFICATE block is a certificate and then OpenSSL's X509_CERT_AUX, which lists the uses that it is
// trusted for, and those that it is rejected for. Systems ship distrusted authorities in this way. Node drops both lists.

interface Element {
  tag: number;
  content: Buffer;
}

const [TRUSTED, REJECTED] = [0x30, 0xa0];
/** The identifiers of `serverAuth` and `anyExtendedKeyUsage`. */
const SERVER_USES = ['2b06010505070301', '551d2500'];

/** The DER elements that lie side by side in these bytes. */
function elementsOf(bytes: Buffer = Buffer.alloc(0)): Element[] {
  const elements: Element[] = [];
  for (let at = 0; at + 1 < bytes.length;) {
    const [tag = 0, first = 0] = bytes.subarray(at);
    const start = at + 2 + (first < 0x80 ? 0 : first - 0x80);
    at = start + (first < 0x80 ? first : bytes.subarray(at + 2, start).reduce((sum, byte) => sum * 256 + byte, 0));
    elements.push({ tag, content: bytes.subarray(start, at) });
  }
  return elements;
}

/** `der` is a PEM block's whole content. A plain certificate forbids nothing. */
export function forbidsServers(der: Buffer): boolean {
  return elementsOf(elementsOf(der)[1]?.content).some(({ tag, content }) => {
    const forServers = elementsOf(content).some((use) => SERVER_USES.includes(use.content.toString('hex')));
    return tag === (forServers ? REJECTED : TRUSTED);
  });
}
