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

/** Walks the container at `start`, and gives its end. `step` is given each member's key and start, and gives its end. */
export function walkMembers(text: string, start: number, step: (key: string, start: number) => number): number {
  const isObject = text.charCodeAt(start) === OPEN_OBJECT;
  let at = spaceEnd(text, start + 1);
  for (let index = 0; at < text.length && !closes(text.charCodeAt(at)); index++) {
    let key: string;
    if (isObject) {
      const end = stringEnd(text, at);
      key = text.slice(at + 1, end - 1);
      if (key.includes('\\')) key = JSON.parse(`"${key}"`) as string;
      at = spaceEnd(text, spaceEnd(text, end) + 1);
    } else {
      key = String(index);
    }
    at = spaceEnd(text, step(key, at));
    if (text.charCodeAt(at) === COMMA) at = spaceEnd(text, at + 1);
  }
  return at + 1;
}

/** Gives each member of an object or an array as it was written, in order and with repeated keys. A scalar has none. */
export function forEachMember(text: string, take: (key: string, json: string) => void): void {
  const first = spaceEnd(text, 0);
  if (!opens(text.charCodeAt(first))) return;
  walkMembers(text, first, (key, start) => {
    const end = valueEnd(text, start);
    take(key, text.slice(start, end));
    return end;
  });
}
