import { membersOf, rightsSchema, WITH_HIGHER_ROLES, type Rights } from '@hookline/contract';
import ipaddr from 'ipaddr.js';
import { z } from 'zod';
import { urlWith } from './url-settings.ts';

function isSafe(text: string): boolean {
  const { protocol, hostname } = new URL(text);
  const host = hostname.replace(/^\[|\]$/g, '');
  return (
    protocol === 'https:' || host === 'localhost' || (ipaddr.isValid(host) && ipaddr.parse(host).range() === 'loopback')
  );
}

/** Providers often show the address of their discovery document, and people paste that. */
export const issuerUrl = urlWith('https', 'http')
  .transform((text) => text.replace(/\/\.well-known\/openid-configuration\/?$/, ''))
  .refine(isSafe, 'expected an https URL; http is allowed only on loopback')
  .refine(
    (text) => !/[?#@]|\/\.well-known\//.test(text),
    'expected the issuer alone, such as https://example.okta.com',
  );

export interface GroupRights {
  group: string;
  rights: Rights;
}

const CONSOLE_ROLES: readonly unknown[] = WITH_HIGHER_ROLES.read;

function isObject(text: string): boolean {
  try {
    JSON.parse(text);
    return text.startsWith('{');
  } catch {
    return false;
  }
}

/** In the order in which they are written. A parsed object would put the groups whose names are numbers first. */
export const groupRights = z
  .string()
  .refine(isObject, 'expected a JSON object from groups to roles, such as {"engineering":"admin"}')
  .transform((text, context) =>
    membersOf(text).flatMap(({ key: group, text: entry }): GroupRights[] => {
      const given: unknown = JSON.parse(entry);
      const fields = Object(typeof given === 'string' ? { role: given } : given) as { role?: unknown };
      const { data: rights, error } = rightsSchema.safeParse(fields);
      const faults = CONSOLE_ROLES.includes(fields.role)
        ? (error?.issues ?? []).map(({ path, message }) => [...path.slice(0, 1), message].join(': '))
        : [`expected one of the roles ${CONSOLE_ROLES.join(', ')}`];
      for (const fault of faults) context.addIssue(`for the group ${JSON.stringify(group)}, ${fault}`);
      return rights ? [{ group, rights }] : [];
    }),
  );
