import pg from 'pg';

/** With `off`, Postgres confirms a commit that a crash can still undo. Any other value is the operator's to choose. */
const commitDurably = (isLocal: boolean): string =>
  `SELECT set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), ${isLocal})`;

/** A session's own value outlasts a reload of the server's settings, so this is run again from time to time. */
export const COMMIT_DURABLY_IN_SESSION = `RESET synchronous_commit; ${commitDurably(false)}`;

/** For a transaction that is meant to be long. The setting came with Postgres 17. */
export const LIFT_TRANSACTION_TIMEOUT = `SELECT set_config('transaction_timeout', '0', true)
  WHERE current_setting('transaction_timeout', true) IS NOT NULL`;

/** The drivers read times in the ISO style only, and Prisma's takes them for UTC. */
function setCommands(command: 'SET' | 'SET LOCAL', schema: string, settings: Record<string, string>): string {
  const all = { search_path: pg.escapeIdentifier(schema), timezone: `'UTC'`, datestyle: 'ISO', ...settings };
  return Object.entries(all)
    .map(([name, value]) => `${command} ${name} = ${value}`)
    .join('; ');
}

/** Opens a transaction that behaves the same whatever the server, the role or the URL has set. It leaves the session as it was. */
export function beginIn(schema: string, settings: Record<string, string>): string {
  return `BEGIN ISOLATION LEVEL READ COMMITTED; ${setCommands('SET LOCAL', schema, settings)}; ${commitDurably(true)}`;
}

/** Does the same for all the transactions of a session. */
export function setSessionTo(schema: string, settings: Record<string, string>): string {
  const all = { ...settings, default_transaction_isolation: `'read committed'` };
  return `${setCommands('SET', schema, all)}; ${COMMIT_DURABLY_IN_SESSION}`;
}
