import { ApiError, type Policy } from '@hookline/contract';
import { Template, type CompiledFormat } from '@hookline/signing/formats';
import { checked } from '../formats/find-format.ts';
import type { Author } from './secrets.ts';

interface TemplateChange {
  /** JSON text. Null removes the template, and `undefined` leaves it. */
  given: string | null | undefined;
  stored: string | null;
  format: CompiledFormat;
}

/** The template to store. Whoever sets one can have any body signed, so by default only the operator may. */
export function resolveTemplate(
  { given, stored, format }: TemplateChange,
  policy: Policy,
  author: Author,
): string | null {
  const text = given === undefined ? stored : given;
  if (text === null) return null;
  const template = checked(() => new Template(text, 'template'));
  if (template.text !== stored && !author.isAdmin && !policy.endpoint_templates) {
    throw new ApiError(
      'FORBIDDEN',
      'template: this key may not set one.',
      undefined,
      "Only the admin key or the role admin may, unless the workspace's policy has endpoint_templates.",
    );
  }
  checked(() => template.checkFits(format.definition.content_type));
  return template.text;
}
