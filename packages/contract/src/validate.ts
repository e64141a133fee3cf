import type { z } from 'zod';
import { ApiError } from './errors.ts';

function fieldName(path: readonly PropertyKey[]): string {
  return path
    .map((part, index) => (typeof part === 'number' ? `[${part}]` : `${index ? '.' : ''}${String(part)}`))
    .join('');
}

const KINDS: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'an object',
  record: 'an object',
};

function wanted(issue: z.core.$ZodIssue): string | undefined {
  if (issue.code === 'invalid_value') return `one of ${issue.values.map(String).join(', ')}`;
  return issue.code === 'invalid_type' ? KINDS[issue.expected] : undefined;
}

/** A field that is absent fails as one of the wrong type, or with its schema's own message about a wrong value. */
function messageOf(issue: z.core.$ZodIssue, input: unknown): string | undefined {
  if (issue.code === 'invalid_key') return issue.issues[0]?.message;
  const given = issue.path.reduce((within, key) => (within as Record<PropertyKey, unknown> | undefined)?.[key], input);
  if (given !== undefined || issue.code === 'custom') return issue.message;
  const kind = wanted(issue);
  return `required, and is missing; add it${kind ? `, as ${kind}` : ''}`;
}

function describe(issue: z.core.$ZodIssue, input: unknown, whole: string): string {
  if (issue.code === 'unrecognized_keys') {
    const names = issue.keys.slice(0, 5).map((key) => fieldName([...issue.path, key.slice(0, 100)]));
    return `${names.join(', ')}: unknown field; remove it, or check its spelling`;
  }
  return `${fieldName(issue.path).slice(0, 200) || whole}: ${messageOf(issue, input)}`;
}

function fieldOf(issue: z.core.$ZodIssue): string {
  const unknown = issue.code === 'unrecognized_keys' ? issue.keys.slice(0, 1) : [];
  return fieldName([...issue.path, ...unknown]).slice(0, 200);
}

/** `whole` names the input where a fault is in no one field. */
export function validate<Schema extends z.ZodType>(schema: Schema, input: unknown, whole: string): z.output<Schema> {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  const problems = result.error.issues.slice(0, 5).map((issue) => describe(issue, input, whole));
  throw new ApiError(
    'VALIDATION_FAILED',
    problems.join('; '),
    fieldOf(result.error.issues[0] as z.core.$ZodIssue) || whole,
  );
}
