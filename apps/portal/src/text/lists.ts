/** Names as people type them: with commas, spaces or new lines between. */
export function splitNames(text: string): string[] {
  return text.split(/[\s,]+/).filter(Boolean);
}

/** Whether any of `texts` holds what was typed in a search box. */
export function holds(texts: string[], typed: string): boolean {
  return texts.some((text) => text.toLowerCase().includes(typed.trim().toLowerCase()));
}

/** "a, b and c". */
export function inWords(items: string[]): string {
  return new Intl.ListFormat('en-GB').format(items);
}
