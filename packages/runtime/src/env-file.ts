import { readFileSync, statSync } from 'node:fs';
import { parse } from 'dotenv';
import { SetupError } from './settings.ts';

/** A line whose value is not in quotes. */
const UNQUOTED = /^[^\S\r\n]*(?:export\s+)?[\w.-]+[ \t]*[=:][ \t]*(?![ \t]|(["'`]).*\1).*/gm;
/** Stands in for a `#`. A file that has one of its own is refused. */
const NUL = '\0';

/** Adds `.env` to the environment. Variables that are already set win. */
export function loadEnvFile(path: string = '.env'): void {
  // A folder of this name is a Python environment.
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory() !== false) return;
  const text = readFileSync(path, 'utf8');
  if (text.includes(NUL)) throw new SetupError(`${path} is not UTF-8, and seems to be UTF-16. Save it as UTF-8.`);
  // dotenv would cut a key or a password at any `#`. In a shell and in Compose, only one after a space starts a comment.
  const variables = parse(text.replace(UNQUOTED, (line) => line.replace(/(?<!\s)#/g, NUL)));
  for (const [name, value] of Object.entries(variables)) process.env[name] ??= value.replaceAll(NUL, '#');
}
