import { hash as digest, timingSafeEqual } from 'node:crypto';
import { ApiError, invalid, matchesWorkspace, OPERATOR_KEY_PREFIX } from '@hookline/contract';
import type { Context } from '@hookline/core';
import { adminKeysOf, holderOfAdminKey, possibleHashes, readOperators, type Operator } from '@hookline/core/keys';
import { policyOf } from '@hookline/core/workspaces';
import { findKeyHolders, findWorkspace, findWorkspaceKeys, type KeyHolder } from '@hookline/db/reads';
import type { Request } from 'express';
import { limitOf, operatorCaller, workspaceHeader, type Caller, type CallersWorkspace } from './caller.ts';
import { ConsoleSessions } from './console-sessions.ts';
import { LookUp } from './look-up.ts';

const sha256 = (text: string): Buffer => digest('sha256', text, 'buffer');
const wrongKey = (): ApiError => new ApiError('UNAUTHORIZED', 'Authorization: this key is wrong, revoked or expired.');

async function readHolders({ db, settings }: Context, keys: string[]): Promise<Map<string, KeyHolder>> {
  const byHash = possibleHashes(keys, settings);
  const holders = await findKeyHolders(db, { hashes: [...byHash.keys()] });
  return new Map(holders.map(({ hash, ...holder }) => [byHash.get(hash)?.key as string, holder]));
}

export class Authenticator {
  readonly sessions: ConsoleSessions;
  readonly #context: Context;
  readonly #admins: { hash: Buffer; caller: Caller }[];
  readonly #operators: LookUp<Operator>;
  readonly #holders: LookUp<KeyHolder>;
  readonly #workspaces: LookUp<{ id: string; key: number }>;

  constructor(context: Context) {
    this.#context = context;
    this.#admins = adminKeysOf(context.settings).map((key) => ({
      hash: sha256(key),
      caller: operatorCaller(holderOfAdminKey(key, context.settings)),
    }));
    this.#operators = new LookUp((keys) => readOperators(context, keys));
    this.#holders = new LookUp((keys) => readHolders(context, keys));
    this.#workspaces = new LookUp(
      async (ids) => new Map((await findWorkspaceKeys(context.db, { ids })).map((row) => [row.id, row])),
    );
    this.sessions = new ConsoleSessions(context);
  }

  /** Nothing if the key is wrong, revoked or expired. */
  async holderOf(key: string): Promise<Caller | undefined> {
    const hash = sha256(key);
    const caller = this.#admins.find((admin) => timingSafeEqual(hash, admin.hash))?.caller ?? (await this.#stored(key));
    return caller?.expiresAt && caller.expiresAt <= this.#context.clock.now() ? undefined : caller;
  }

  async #stored(key: string): Promise<Caller | undefined> {
    if (key.startsWith(OPERATOR_KEY_PREFIX)) {
      const operator = await this.#operators.get(key);
      return operator && operatorCaller(operator);
    }
    const holder = await this.#holders.get(key);
    return holder && { kind: holder.expiresAt ? 'portal' : 'key', keyId: holder.id, ...holder };
  }

  async identify(request: Request): Promise<Caller> {
    const key = /^Bearer +(.+)$/i.exec(request.headers.authorization ?? '')?.[1];
    const caller = await (key === undefined ? this.sessions.callerOf(request) : this.holderOf(key));
    if (caller) return caller;
    if (key !== undefined) throw wrongKey();
    throw new ApiError('UNAUTHORIZED', 'Authorization: send the header "Authorization: Bearer <key>".');
  }

  /** For publishing, which checks in its own statement that the workspace still exists. */
  async workspaceKeyOf(caller: Caller, id: string): Promise<number | undefined> {
    return matchesWorkspace(limitOf(caller), id) ? (await this.#workspaces.get(id))?.key : undefined;
  }

  /** Read anew for each request, so that a deletion stops all at once. One outside the caller's limit does not exist. */
  async workspaceOf(caller: Caller, request: Request): Promise<CallersWorkspace> {
    const id = caller.kind === 'admin' ? workspaceHeader(request) : caller.workspaceId;
    if (id === undefined) throw invalid('Workspace-Id', 'with the admin key, name the workspace in this header');
    const row =
      matchesWorkspace(limitOf(caller), id) &&
      (await findWorkspace(
        this.#context.db.onBehalfOf(id),
        caller.kind === 'admin' ? { id } : { key: caller.workspaceKey },
      ));
    if (row) return { ...row, inForce: policyOf(this.#context, row) };
    throw caller.kind === 'admin'
      ? new ApiError('NOT_FOUND', `Workspace-Id: there is no workspace ${JSON.stringify(id.slice(0, 128))}.`)
      : wrongKey();
  }

  /** After a revocation or a deletion in this process. */
  forget(): void {
    this.#holders.forget();
    this.#operators.forget();
    this.sessions.forget();
    this.#workspaces.forget();
  }
}
