import { Hookline, HooklineError } from '@hookline/client';
import { httpUrl, parseSettings } from '@hookline/runtime';
import { CommandError } from './failure.ts';
import { webUrl } from './input/option-values.ts';
import { findInstance, withLocalSettings } from './local/instance.ts';

export interface ConnectionOptions {
  url?: string;
  key?: string;
  workspace?: string;
}

export interface Connection {
  client: Hookline;
  url: string;
  isAdmin: boolean;
  /** To some workspaces. */
  isLimited: boolean;
  /** Unknown only with the admin key or an operator key. */
  workspaceId: string | undefined;
}

const variable = (name: string): string | undefined => process.env[name]?.trim() || undefined;

function givenUrl(options: ConnectionOptions): string | undefined {
  const text = options.url ?? variable('HOOKLINE_URL');
  try {
    return text && webUrl(text).replace(/(\/api\/v1)?\/*$/, '');
  } catch (error) {
    throw new CommandError(`--url or HOOKLINE_URL: ${(error as Error).message}`);
  }
}

/** The key that a local `start` has made goes to that `start` alone. */
function locate(options: ConnectionOptions): { url: string; key: string | undefined; isLocal: boolean } {
  const key = options.key?.trim() || variable('HOOKLINE_KEY') || variable('HOOKLINE_ADMIN_KEY');
  const url = givenUrl(options);
  if (url) return { url, key, isLocal: false };
  // The other settings may be those of the user's own application.
  const local = parseSettings({ HOOKLINE_DATA_DIR: process.env.HOOKLINE_DATA_DIR });
  const instance = findInstance(local.HOOKLINE_DATA_DIR);
  if (instance) return { url: instance.url, key: key ?? withLocalSettings(local).HOOKLINE_ADMIN_KEY, isLocal: true };
  if (!key)
    throw new CommandError('No `hookline start` is running in this folder. Start one, or pass --url and --key.');
  const { HOST, PORT } = parseSettings({ HOST: process.env.HOST, PORT: process.env.PORT });
  return { url: httpUrl(/^(0\.0\.0\.0|::)$/.test(HOST) ? '127.0.0.1' : HOST, PORT), key, isLocal: false };
}

/** Asks the server nothing. */
export function findApi(options: ConnectionOptions): { url: string; key: string; isLocal: boolean } {
  const { url, key, isLocal } = locate(options);
  if (!key) throw new CommandError(`There is no key for ${url}. Pass --key, or set HOOKLINE_KEY.`);
  if (!/^[\x20-\x7e]+$/.test(key)) throw new CommandError('The key holds characters that no key has. Copy it again.');
  return { url, key, isLocal };
}

export const namedWorkspace = (options: ConnectionOptions): string | undefined =>
  options.workspace?.trim() || variable('HOOKLINE_WORKSPACE');

/** Without `inWorkspace`, an operator's calls name no workspace. */
export async function connect(options: ConnectionOptions, { inWorkspace = true } = {}): Promise<Connection> {
  const { url, key, isLocal } = findApi(options);
  const named = inWorkspace ? namedWorkspace(options) : undefined;
  if (named && !/^[\x21-\x7e]+$/.test(named))
    throw new CommandError(`--workspace takes a workspace's id, which ${JSON.stringify(named)} cannot be.`);

  // Asked once only, so that a wrong URL is told at once. Later calls wait out a restart.
  const caller = await new Hookline({ url, key, workspaceId: named, retries: 0 })
    .request('GET /me')
    .catch((error: unknown) => {
      if (!(error instanceof HooklineError)) throw error;
      if (error.code === 'UNAUTHORIZED') throw new CommandError(`${url} refuses the key. Check --key or HOOKLINE_KEY.`);
      throw new CommandError(error.message.replace(/^Workspace-Id:/, '--workspace:'));
    });
  const workspaceId = caller.workspace?.id ?? (isLocal && inWorkspace ? 'demo' : undefined);
  const isAdmin = caller.kind === 'admin' && caller.role === 'admin';
  return {
    client: new Hookline({ url, key, workspaceId }),
    url,
    isAdmin,
    isLimited: Boolean(caller.workspaces),
    workspaceId,
  };
}

/** It comes from a variable that was never set, and must not turn a command that stops or erases on other workspaces. */
export function refuseEmptyWorkspace({ workspace }: ConnectionOptions): void {
  if (workspace?.trim() === '') throw new CommandError("--workspace is empty. Give a workspace's id.");
}

/** For a command that works over all workspaces unless one is named, also beside a local `start`. */
export function connectAsOperator(options: ConnectionOptions): Promise<Connection> {
  refuseEmptyWorkspace(options);
  return connect(options, { inWorkspace: namedWorkspace(options) !== undefined });
}

export function requireWorkspace({ workspaceId }: Connection): string {
  if (workspaceId) return workspaceId;
  throw new CommandError('Name a workspace with --workspace, or set HOOKLINE_WORKSPACE.');
}

export async function connectToWorkspace(options: ConnectionOptions): Promise<Connection & { workspaceId: string }> {
  const connection = await connect(options);
  return { ...connection, workspaceId: requireWorkspace(connection) };
}
