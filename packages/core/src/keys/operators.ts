import { ApiError, type Rights } from '@hookline/contract';
import { isForeignKeyViolation, type OperatorKeyRow } from '@hookline/db';
import type { Settings } from '@hookline/runtime';

/** Whoever holds an admin key or an operator key, or has come by single sign-on. */
export interface Operator extends Rights {
  /** For a user, the provider's `sub`. */
  keyId: string;
  name: string;
  keyExpiresAt: Date | null;
  /** Set for an admin key, which has no row. */
  adminKey?: string;
  isUser?: true;
}

export const ADMIN_KEY_ID = 'admin';

/** Both admin keys have one id, so a request that is repeated with the new one is still known. */
export function holderOfAdminKey(adminKey: string, settings: Settings): Operator {
  const name = adminKey === settings.HOOKLINE_ADMIN_KEY ? 'HOOKLINE_ADMIN_KEY' : 'HOOKLINE_PREVIOUS_ADMIN_KEY';
  return { keyId: ADMIN_KEY_ID, name, role: 'admin', workspaces: null, payloads: true, keyExpiresAt: null, adminKey };
}

export function holderOfOperatorKey({ id, name, role, workspaces, payloads, expiresAt }: OperatorKeyRow): Operator {
  return { keyId: id, name, role, workspaces, payloads, keyExpiresAt: expiresAt };
}

export function signedInUser(id: string, name: string, rights: Rights): Operator {
  return { keyId: id, name, ...rights, keyExpiresAt: null, isUser: true };
}

export const operatorKeyIdOf = (operator: Operator): string | null =>
  operator.adminKey || operator.isUser ? null : operator.keyId;

/** Nothing that a key or a session makes outlives it. */
export function withinLife(makerExpiresAt: Date | null, time: Date): Date {
  return makerExpiresAt && makerExpiresAt < time ? makerExpiresAt : time;
}

export const revokedMaker = (): ApiError => new ApiError('UNAUTHORIZED', 'Authorization: this key has been revoked.');

/** For storing a session or a link, whose maker may have been revoked in the second for which keys are cached. */
export function refuseRevokedMaker(error: unknown): never {
  throw isForeignKeyViolation(error) ? revokedMaker() : error;
}
