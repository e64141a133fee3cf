const HEAD_BYTES = 5;
const HANDSHAKE = 22;

/** Follows the records that a server sends. The head of each is in the clear: a type, a version and a length. */
export class TlsRecords {
  #head: number[] = [];
  #type = 0;
  #bytesLeft = 0;

  /** Takes the next bytes, and tells whether some belong to a handshake. In TLS 1.2, a server may ask for one at any time. */
  hasHandshake(chunk: Buffer): boolean {
    let found = false;
    for (let at = 0; at < chunk.length;) {
      if (this.#bytesLeft > 0) {
        const bytes = Math.min(this.#bytesLeft, chunk.length - at);
        at += bytes;
        this.#bytesLeft -= bytes;
        found ||= this.#type === HANDSHAKE;
      } else if (this.#head.push(chunk[at++] as number) === HEAD_BYTES) {
        const [type = 0, , , high = 0, low = 0] = this.#head;
        [this.#type, this.#bytesLeft, this.#head] = [type, high * 256 + low, []];
      }
    }
    return found;
  }
}
