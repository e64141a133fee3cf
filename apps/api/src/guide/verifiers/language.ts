import type { FormatDefinition } from '@hookline/signing/formats';

/** Functions that only some formats need. None may throw, since they read a request that nothing has vouched for yet. */
export type Helper = 'json_at' | 'form_field' | 'percent_encode' | 'parse_time' | 'print_time';

/** The steps of checking one format, as expressions in one language. */
export interface Recipe extends Pick<Required<FormatDefinition>, 'encoding' | 'secret_encoding'> {
  /** Nothing for Ed25519. */
  hash: 'sha1' | 'sha256' | 'sha512' | undefined;
  /** The endpoint's URL, if it is signed. */
  url: string | undefined;
  /** The signed values that come with the request. */
  variables: { name: string; code: string }[];
  /** Each gives a list of signatures. */
  signatures: string[];
  /** What is signed, in order. Null stands for the body. */
  signed: (string | null)[];
  /** In milliseconds, if the format signs the attempt's time. It is safe to work out only once the signature matches. */
  signedAt: string | undefined;
  /** The source of the helpers that the expressions call. */
  helpers: string[];
}

/** How one language writes each step. All arguments but names, patterns and `text` are code. */
export interface Language {
  name: string;
  /** Its name after a Markdown fence. */
  fence: string;
  needs(isEd25519: boolean): string;
  /** Of a variable or a function, from snake case. */
  identifier(name: string): string;
  quote(text: string): string;
  url: string;
  /** The body as text. */
  body: string;
  header(name: string): string;
  /** The list of what the pattern's groups match. */
  findAll(pattern: string, code: string): string;
  /** The first of that list, or empty text. */
  findFirst(pattern: string, code: string): string;
  strip(code: string, before: string, after: string): string;
  /** Of digits, or of empty text. */
  toNumber(code: string): string;
  toText(milliseconds: string, unit: 'seconds' | 'milliseconds'): string;
  helpers: Record<Helper, string>;
  /** A helper's call, where that is more than its identifier and its arguments. */
  call?(helper: Helper, args: string[]): string;
  write(recipe: Recipe): string;
}

export const camelCase = (name: string): string => name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());

export const hexOf = (character: string, digits: number): string =>
  (character.codePointAt(0) ?? 0).toString(16).padStart(digits, '0');

/** A string literal in printable ASCII. `marks` starts with the quote, and has all else that needs a backslash. */
export function quoted(text: string, marks: string, escape: (character: string) => string): string {
  const inner = text.replace(/[^]/gu, (character) => {
    if (character === '\\' || marks.includes(character)) return `\\${character}`;
    return { '\n': '\\n', '\r': '\\r' }[character] ?? (/[ -~]/.test(character) ? character : escape(character));
  });
  return marks.charAt(0) + inner + marks.charAt(0);
}

/** Those of the modules whose name the code uses, outside its strings and comments. */
export function modulesUsed(code: string, modules: string[]): string[] {
  const bare = code.replace(/"(?:[^"\\\n]|\\.)*"|`[^`\n]*`|^\s*(?:\/\/|#).*/gm, '');
  return modules.filter((module) => new RegExp(`(?<![\\w.])${module.replace(/.*\//, '')}\\.`).test(bare));
}

/** Leaves out what does not apply. */
export const lines = (...all: (string | false | undefined)[]): string =>
  all.filter((line) => typeof line === 'string').join('\n');

export const URL_COMMENT = "Your endpoint's URL, exactly as its settings show it. It is part of what is signed.";
export const JSON_COMMENT = 'Gives a value as it was written. Parsing the whole body would change its numbers.';
export const AGE_COMMENT = 'A request from over five minutes ago may be a replay.';
