// Steps over JSON text by offset, so that its values can be used without being parsed and printed again. It expects
// valid JSON, and checks nothing. Nothing here recurses, so depth cannot overflow the stack.

const [QUOTE, COMMA, BACKSLASH, OPEN_OBJECT] = [0x22, 0x2c, 0x5c, 0x7b];
export const opens = (code: number): boolean => code === OPEN_OBJECT || code === 0x5b;
const closes = (code: number): boolean => code === 0x7d || code === 0x5d;

export function spaceEnd(text: string, start: number): number {
  let at = start;
  while (text.charCodeAt(at) <= 0x20) at++;
  return at;
}

function stringEnd(text: string, start: number): number {
  let at = start + 1;
  while (at < text.length && text.charCodeAt(at) !== QUOTE) at += text.charCodeAt(at) === BACKSLASH ? 2 : 1;
  return at + 1;
}

export function valueEnd(text: string, start: number): number {
  let at = start;
  for (let level = 0; at < text.length;) {
    const code = text.charCodeAt(at);
    if (level === 0 && (code === COMMA || closes(code) || code <= 0x20)) break;
    if (opens(code)) level++;
    else if (closes(code)) level--;
    at = code === QUOTE ? stringEnd(text, at) : at + 1;
  }
  return at;
}

/** Walks the container at `start`. After each `next`, the caller moves `at` to the end of the member's value. */
export class Members {
  key = '';
  /** The start of the member's value or, once there is no next member, the container's end. */
  at: number;
  readonly #text: string;
  readonly #isObject: boolean;
  #index = 0;

  constructor(text: string, start: number) {
    this.#text = text;
    this.#isObject = text.charCodeAt(start) === OPEN_OBJECT;
    this.at = start + 1;
  }

  next(): boolean {
    const text = this.#text;
    this.at = spaceEnd(text, this.at);
    if (this.at >= text.length || closes(text.charCodeAt(this.at))) {
      this.at++;
      return false;
    }
    if (text.charCodeAt(this.at) === COMMA) this.at = spaceEnd(text, this.at + 1);
    if (this.#isObject) {
      const end = stringEnd(text, this.at);
      const key = text.slice(this.at + 1, end - 1);
      this.key = key.includes('\\') ? (JSON.parse(`"${key}"`) as string) : key;
      this.at = spaceEnd(text, spaceEnd(text, end) + 1);
    } else {
      this.key = String(this.#index++);
    }
    return true;
  }
}

/** Gives each member of an object or an array as it was written, in order and with repeated keys. A scalar has none. */
export function forEachMember(text: string, take: (key: string, json: string) => void): void {
  const first = spaceEnd(text, 0);
  if (!opens(text.charCodeAt(first))) return;
  for (const members = new Members(text, first); members.next();) {
    const start = members.at;
    members.at = valueEnd(text, start);
    take(members.key, text.slice(start, members.at));
  }
}
