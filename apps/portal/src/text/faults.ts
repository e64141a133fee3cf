import { HooklineError } from '@hookline/client';

/** A fault in what was typed, found by the page itself. */
export class FieldError extends Error {
  constructor(
    readonly field: string,
    message: string,
  ) {
    super(message);
  }
}

const REWORDINGS: [RegExp, string][] = [
  [/^Too big: expected (?:number|int) to be <=(\d+)/, 'use $1 or less'],
  [/^Too small: expected (?:number|int) to be >=(\d+)/, 'use $1 or more'],
  [/^Too big: expected \w+ to have <=(\d+ \w+)/, 'use at most $1'],
  [/^Too small: expected \w+ to have >=1 \w+/, 'fill this in'],
  [/^required, and is missing.*/, 'fill this in'],
  [/^Invalid input: expected int.*/, 'use a whole number'],
  [/^Invalid input: expected record.*/, 'use a JSON object'],
  [/^expected /, 'use '],
  [/tls\.client_cert/g, 'the client certificate'],
  [/tls\.client_key/g, 'the private key'],
  [/headers\.Authorization/g, 'the custom header Authorization'],
  [/use basic or body/, 'choose another way to send the ID and secret'],
  [/token_url/g, 'the token URL'],
  [/client_(id|secret)/g, 'client $1'],
  [/client id/g, 'client ID'],
];

export function fieldOf(error: Error | null): string | undefined {
  return error instanceof FieldError || error instanceof HooklineError ? error.field : undefined;
}

/** The first fault as a sentence to stand beside its field, without the name that the API has for that field. */
export function faultText(error: Error): string {
  const prefix = `${fieldOf(error)}: `;
  const [first = ''] = error.message.slice(error.message.startsWith(prefix) ? prefix.length : 0).split(/; \S+: /);
  const text = REWORDINGS.reduce((result, [pattern, plain]) => result.replace(pattern, plain), first);
  const unit = fieldOf(error)?.endsWith('_seconds') ? text.replace(/^use (\d+) or/, 'use $1s or') : text;
  return unit.charAt(0).toUpperCase() + unit.slice(1) + (/[.?]$/.test(unit) ? '' : '.');
}
